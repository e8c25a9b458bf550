-- Whose turn it is. `writer` holds that ticket, and its time to live tells when it was last renewed.
-- `line` lists the tickets that wait, and `leases` holds the deadline of each.
-- include log.lua

local ABANDONED_MS = 60000

-- A turn means nothing after a restart or a failover, so it is not worth an fsync.
redis.set_repl(redis.REPL_NONE)

-- A writer whose lease has run out keeps the turn until another takes it.
local function take_turn(ticket, lease_ms)
  if redis.call('SET', writer, ticket, 'NX', 'PX', ABANDONED_MS) then return true end
  local has_lapsed = ABANDONED_MS - redis.call('PTTL', writer) >= tonumber(lease_ms)
  return has_lapsed and redis.call('SET', writer, ticket, 'PX', ABANDONED_MS)
end

local function leave_line(ticket)
  redis.call('LREM', line, 1, ticket)
  redis.call('HDEL', leases, ticket)
end

local function first_in_line()
  while true do
    local first = redis.call('LINDEX', line, 0)
    if not first or tonumber(redis.call('HGET', leases, first) or 0) > now_ms() then return first end
    leave_line(first)
  end
end

local function call_next()
  local successor = first_in_line()
  if successor then redis.pcall('PUBLISH', successor:match('%S+'), successor) end
end

-- Returns whether the ticket still had the turn.
local function end_turn(ticket)
  if redis.call('GET', writer) ~= ticket then return false end
  redis.call('DEL', writer)
  call_next()
  return true
end
