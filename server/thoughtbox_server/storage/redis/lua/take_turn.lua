#!lua flags=allow-oom
-- Take the turn and look at the log, if the turn is free and nobody has waited longer.
-- ARGV: ticket, lease in ms, 1 to join the line or keep a place in it otherwise, the keys whose receipts are wanted.
-- include line.lua

local ticket, lease_ms = ARGV[1], ARGV[2]
local holder = redis.call('GET', writer)
-- A node has one turn at a log at a time. If it asks for another, it has no more use for the last.
if holder and channel_of(holder) == channel_of(ticket) then
  end_turn()
  holder = false
end
-- A writer whose lease has run out has the turn until another takes it.
local is_free = not holder or redis.call('PTTL', writer) <= ABANDONED_MS
local first = first_in_line()
if is_free and (not first or first == ticket) then
  hold(ticket, lease_ms)
  if first then leave_line(ticket) end
  return look(4)
end
if ARGV[3] == '1' then
  if redis.call('HSET', leases, ticket, whole(now_ms() + lease_ms)) == 1 then redis.call('RPUSH', line, ticket) end
  redis.call('PEXPIRE', leases, ABANDONED_MS)
  redis.call('PEXPIRE', line, ABANDONED_MS)
end
return false
