-- Whose turn it is. `writer` holds that ticket, and lives for ABANDONED_MS past the end of its lease.
-- `line` lists the tickets that wait, and `leases` holds the deadline of each.
-- include log.lua

local ABANDONED_MS = 60000

-- A turn means nothing after a restart or a failover, so it is not worth an fsync.
redis.set_repl(redis.REPL_NONE)

-- A ticket is its node's channel and a number.
local function channel_of(ticket)
  return ticket:match('%S+')
end

local function hold(ticket, lease_ms)
  redis.call('SET', writer, ticket, 'PX', ABANDONED_MS + lease_ms)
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
  if successor then redis.pcall('PUBLISH', channel_of(successor), successor) end
end

local function has_turn(ticket)
  return redis.call('GET', writer) == ticket
end

local function end_turn()
  redis.call('DEL', writer)
  call_next()
end
