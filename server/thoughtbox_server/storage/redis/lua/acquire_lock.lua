#!lua flags=allow-oom
-- Take the lock and read the log's head, if the lock is free and nobody has waited longer.
-- ARGV: ticket, lease in ms, 1 to queue (or stay queued) if it is not, the keys whose receipts are wanted.
-- include lock.lua

local ticket, lease_ms = ARGV[1], ARGV[2]
local holder = redis.call('GET', writer)
-- A node uses one ticket for a log at a time. If it comes with another, it is done with the last.
if holder and channel_of(holder) == channel_of(ticket) then
  release_lock()
  holder = false
end
-- A writer whose lease has run out holds the lock until another takes it.
local is_free = not holder or redis.call('PTTL', writer) <= ABANDONED_MS
local first = first_waiter()
if is_free and (not first or first == ticket) then
  hold(ticket, lease_ms)
  if first then remove_waiter(ticket) end
  return read_head(4)
end
if ARGV[3] == '1' then
  if redis.call('HSET', leases, ticket, integer_text(now_ms() + lease_ms)) == 1 then redis.call('RPUSH', waiters, ticket) end
  redis.call('PEXPIRE', leases, ABANDONED_MS)
  redis.call('PEXPIRE', waiters, ABANDONED_MS)
end
return false
