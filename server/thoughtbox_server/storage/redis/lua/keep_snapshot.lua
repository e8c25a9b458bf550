#!lua
-- Store a snapshot, if the log still holds the position that it reaches.
-- ARGV: seq and mark of the position that it reaches, the snapshot.
-- include log.lua

if has_position(ARGV[1], ARGV[2]) then redis.call('HSET', snapshots, ARGV[1], ARGV[3]) end
