#!lua flags=allow-oom
-- ARGV: ticket, lease in ms. One that has lost its turn does not get it back.
-- include line.lua

if has_turn(ARGV[1]) then hold(ARGV[1], ARGV[2]) end
