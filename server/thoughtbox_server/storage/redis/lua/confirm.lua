#!lua flags=no-writes
-- Whether this server has what a writer read, which may have come from a primary that is since deposed.
-- ARGV: a position's seq and mark, and the keys of receipts.
-- include log.lua

for index = 3, #ARGV do
  if redis.call('HEXISTS', receipts, ARGV[index]) == 0 then return false end
end
return has_position(ARGV[1], ARGV[2])
