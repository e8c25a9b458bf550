#!lua flags=allow-oom
-- Replace the receipts that are still stored, if the log has not moved.
-- ARGV: the seq and mark of the expected head, packed {key, receipt} pairs.
-- include log.lua

local last = head()
if last[1] ~= tonumber(ARGV[1]) or last[2] ~= ARGV[2] then return 'stale' end
for _, pair in ipairs(cmsgpack.unpack(ARGV[3])) do
  if redis.call('HEXISTS', receipts, pair[1]) == 1 then redis.call('HSET', receipts, pair[1], pair[2]) end
end
return 'stored'
