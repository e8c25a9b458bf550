#!lua flags=no-writes
-- The head's seq and mark, and the expiry of the newest receipt. Any later commit's receipts expire later.
-- include log.lua

local last = head()
return {last[1], last[2], redis.call('ZRANGE', receipt_expiries, -1, -1, 'WITHSCORES')[2] or '0'}
