#!lua flags=allow-oom
-- include log.lua

redis.call('UNLINK', events, receipts, receipt_expiries, snapshots)
