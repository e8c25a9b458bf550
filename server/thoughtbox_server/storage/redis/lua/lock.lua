-- A log's writer lock. `writer` has the holder's ticket, and lives for ABANDONED_MS past the end of its lease.
-- `waiters` lists the waiting tickets, oldest first, and `leases` holds the deadline of each.
-- include log.lua

local ABANDONED_MS = 60000

-- A lock means nothing after a restart or a failover, so it is not worth an fsync.
redis.set_repl(redis.REPL_NONE)

-- A ticket is its node's channel and a number.
local function channel_of(ticket)
  return ticket:match('%S+')
end

local function hold(ticket, lease_ms)
  redis.call('SET', writer, ticket, 'PX', integer_text(ABANDONED_MS + lease_ms))
end

local function remove_waiter(ticket)
  redis.call('LREM', waiters, 1, ticket)
  redis.call('HDEL', leases, ticket)
end

local function first_waiter()
  while true do
    local first = redis.call('LINDEX', waiters, '0')
    if not first or tonumber(redis.call('HGET', leases, first) or 0) > now_ms() then return first end
    remove_waiter(first)
  end
end

local function notify_next()
  local successor = first_waiter()
  if successor then redis.pcall('PUBLISH', channel_of(successor), successor) end
end

local function holds_lock(ticket)
  return redis.call('GET', writer) == ticket
end

local function release_lock()
  redis.call('DEL', writer)
  notify_next()
end
