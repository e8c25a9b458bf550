#!lua flags=allow-oom
-- Extend the holder's lease.
-- ARGV: ticket, lease in ms. A ticket that has lost the lock does not get it back.
-- include lock.lua

if holds_lock(ARGV[1]) then hold(ARGV[1], ARGV[2]) end
