#!lua flags=no-writes
-- Read a log's head without taking the lock.
-- ARGV: the keys whose receipts are wanted.
-- include log.lua

return read_head(1)
