#!lua flags=allow-oom
-- Give up a turn, or a place in line. ARGV: ticket.
-- include line.lua

if has_turn(ARGV[1]) then
  end_turn()
else
  leave_line(ARGV[1])
  if redis.call('EXISTS', writer) == 0 then call_next() end
end
