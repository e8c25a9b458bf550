#!lua flags=allow-oom
-- Erase a log, its receipts and its snapshots.
-- include log.lua

redis.call('UNLINK', events, receipts, receipt_expiries, snapshots)
