#!lua flags=allow-oom
-- ARGV: ticket. One that has lost its turn does not get it back.
-- include line.lua

if redis.call('GET', writer) == ARGV[1] then redis.call('PEXPIRE', writer, ABANDONED_MS) end
