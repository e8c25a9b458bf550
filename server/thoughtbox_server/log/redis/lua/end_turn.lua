#!lua flags=allow-oom
-- Give up a turn, or a place in line. ARGV: ticket.
-- include line.lua

if not end_turn(ARGV[1]) then
  leave_line(ARGV[1])
  if redis.call('EXISTS', writer) == 0 then call_next() end
end
