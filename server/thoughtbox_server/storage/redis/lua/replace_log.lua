#!lua flags=allow-oom
-- Put a staged copy in a log's place, if the log has not moved. KEYS: the log's, then the staged log.
-- ARGV: the seq and mark of the expected head, how many entries were staged.
-- include log.lua

local staged, last = KEYS[#KEYS], head()
if last[1] ~= tonumber(ARGV[1]) or last[2] ~= ARGV[2] then
  redis.call('UNLINK', staged)
  return 'stale'
end
if redis.call('XLEN', staged) ~= tonumber(ARGV[3]) then return 'lost' end
redis.call('UNLINK', events, snapshots)
redis.call('RENAME', staged, events)
redis.call('PERSIST', events)
return 'stored'
