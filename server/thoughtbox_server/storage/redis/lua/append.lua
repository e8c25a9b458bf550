#!lua
-- The commit: release or keep the writer's lock, check the head, store the entries and receipts, and tell the other nodes.
-- ARGV: packed {{seq, mark} of the expected head, entries}, packed {key, receipt} pairs, ticket or '',
-- channel, lifetime of a receipt in ms, most receipts to keep, 1 if the writer itself listens and else 0,
-- for how many ms it would keep the lock, the expiry of the newest receipt whose key it knows, most keys to return,
-- the time in us up to which its own clock lets receipts expire.
-- Returns why it refused, or 'stored', which if the lock is kept is listed with what `unknown_keys` gives.
-- include lock.lua

local after, entries = unpack(cmsgpack.unpack(ARGV[1]))
local new_receipts = cmsgpack.unpack(ARGV[2])
local ticket, channel, lifetime_ms, max_receipts = ARGV[3], ARGV[4], ARGV[5], tonumber(ARGV[6])
local own_listeners, keep_ms = tonumber(ARGV[7]), tonumber(ARGV[8])
local known_expiry, max_keys, cutoff_us = ARGV[9], ARGV[10], tonumber(ARGV[11])

-- Redis drops an idle log's receipts this long after they expire, so that a jump of its clock does not.
local IDLE_MS = 30 * 24 * 3600 * 1000

local function forget(keys)
  for _, key in ipairs(keys) do
    redis.call('HDEL', receipts, key)
    redis.call('ZREM', receipt_expiries, key)
  end
end

-- No two expiries are the same, so they also say which receipts are the oldest.
local function newest_expiry()
  return tonumber(redis.call('ZRANGE', receipt_expiries, '-1', '-1', 'WITHSCORES')[2] or 0)
end

-- Returns the last one's expiry.
local function keep_receipts(newest)
  local expiry = math.max(newest, now_us() + 1000 * lifetime_ms)
  for index, pair in ipairs(new_receipts) do
    redis.call('HSET', receipts, pair[1], pair[2])
    redis.call('ZADD', receipt_expiries, integer_text(expiry + index), pair[1])
  end
  forget(redis.call('ZRANGEBYSCORE', receipt_expiries, '0', integer_text(math.min(now_us(), cutoff_us)), 'LIMIT', '0', integer_text(2 * #new_receipts)))
  forget(redis.call('ZRANGE', receipt_expiries, '0', integer_text(-max_receipts - 1)))
  redis.call('PEXPIRE', receipts, integer_text(lifetime_ms + IDLE_MS))
  redis.call('PEXPIRE', receipt_expiries, integer_text(lifetime_ms + IDLE_MS))
  return expiry + #new_receipts
end

-- {the expiry that the keys follow, the expiry that they reach, the keys}. They start again from 0 if the
-- writer's newest receipt is gone, since Redis may have lost history.
local function unknown_keys()
  local from = redis.call('ZCOUNT', receipt_expiries, known_expiry, known_expiry) > 0 and known_expiry or '0'
  local keys = redis.call('ZRANGEBYSCORE', receipt_expiries, '(' .. from, '+inf', 'LIMIT', '0', max_keys)
  return {tonumber(from), tonumber(#keys > 0 and redis.call('ZSCORE', receipt_expiries, keys[#keys]) or from), keys}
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
local before = newest_expiry()
local newest = #new_receipts > 0 and keep_receipts(before) or before
-- The commit stands even if it cannot be published.
if #entries > 0 and not is_alone then redis.pcall('PUBLISH', channel, ARGV[1]) end
if not keeps_lock then return 'stored' end
return {'stored', before == tonumber(known_expiry) and {before, newest, {}} or unknown_keys()}
