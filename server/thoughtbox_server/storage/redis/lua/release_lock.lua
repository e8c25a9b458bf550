#!lua flags=allow-oom
-- Release the lock, or stop waiting for it. ARGV: ticket.
-- include lock.lua

if holds_lock(ARGV[1]) then
  release_lock()
else
  remove_waiter(ARGV[1])
  if redis.call('EXISTS', writer) == 0 then notify_next() end
end
