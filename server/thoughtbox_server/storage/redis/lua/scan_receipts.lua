#!lua flags=no-writes
-- One step of HSCAN over a log's receipts. ARGV: the cursor.
-- include log.lua

return redis.call('HSCAN', receipts, ARGV[1], 'COUNT', 200)
