#!lua
-- The commit: release or keep the writer's lock, check the head, store the entries and receipts, and tell the other nodes.
-- ARGV: packed {{seq, mark} of the expected head, entries}, packed {key, receipt} pairs, ticket or '',
-- channel, lifetime of a receipt in ms, most receipts to keep, 1 if the writer itself listens and else 0,
-- for how many ms it would keep the lock.
-- include lock.lua

local after, entries = unpack(cmsgpack.unpack(ARGV[1]))
local new_receipts = cmsgpack.unpack(ARGV[2])
local ticket, channel, lifetime_ms, max_receipts = ARGV[3], ARGV[4], ARGV[5], tonumber(ARGV[6])
local own_listeners, keep_ms = tonumber(ARGV[7]), tonumber(ARGV[8])

local function forget(keys)
  for _, key in ipairs(keys) do
    redis.call('HDEL', receipts, key)
    redis.call('ZREM', receipt_expiries, key)
  end
end

local function keep_receipts()
  -- No two expiries are the same, so they also say which receipts are the oldest.
  local latest = tonumber(redis.call('ZRANGE', receipt_expiries, -1, -1, 'WITHSCORES')[2] or 0)
  local expiry = math.max(latest, now_us() + 1000 * lifetime_ms)
  for index, pair in ipairs(new_receipts) do
    redis.call('HSET', receipts, pair[1], pair[2])
    redis.call('ZADD', receipt_expiries, integer_text(expiry + index), pair[1])
  end
  forget(redis.call('ZRANGEBYSCORE', receipt_expiries, 0, integer_text(now_us()), 'LIMIT', 0, 2 * #new_receipts))
  forget(redis.call('ZRANGE', receipt_expiries, 0, -max_receipts - 1))
  redis.call('PEXPIRE', receipts, lifetime_ms)
  redis.call('PEXPIRE', receipt_expiries, lifetime_ms)
end

local listeners = redis.pcall('PUBSUB', 'NUMSUB', channel)[2] or math.huge
local is_alone, keeps_lock = listeners <= own_listeners, false
if ticket ~= '' then
  if not holds_lock(ticket) then return 'stale' end
  keeps_lock = is_alone and keep_ms > 0 and not first_waiter()
  if keeps_lock then hold(ticket, keep_ms) else release_lock() end
end
local last = head()
if last[1] ~= after[1] or last[2] ~= after[2] then return 'stale' end

redis.set_repl(redis.REPL_ALL)
for _, entry in ipairs(entries) do
  local added = redis.pcall('XADD', events, id_of(entry[1]), 'mark', entry[2], 'body', entry[3])
  -- A Stream never takes an id again. So if its newest entries were deleted by hand, the first XADD fails.
  if added.err then return added.err:find('equal or smaller') and 'deleted' or added end
end
if #new_receipts > 0 then keep_receipts() end
-- The commit stands even if it cannot be published.
if #entries > 0 and not is_alone then redis.pcall('PUBLISH', channel, ARGV[1]) end
return keeps_lock and 'kept' or 'stored'
