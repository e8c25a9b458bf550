#!lua flags=no-writes
-- ARGV: the keys whose receipts are wanted.
-- include log.lua

return look(1)
