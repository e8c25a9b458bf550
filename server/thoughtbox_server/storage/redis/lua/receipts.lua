#!lua flags=no-writes
-- ARGV: the expiry to read after, the last to read, most receipts. Returns {key, expiry, receipt} of the unexpired.
-- include log.lua

local after = '(' .. integer_text(math.max(tonumber(ARGV[1]), now_us()))
local scored = redis.call('ZRANGEBYSCORE', receipt_expiries, after, ARGV[2], 'WITHSCORES', 'LIMIT', 0, ARGV[3])
local found = {}
for index = 1, #scored, 2 do
  local key = scored[index]
  found[#found + 1] = {key, integer_text(tonumber(scored[index + 1])), redis.call('HGET', receipts, key) or ''}
end
return found
