#!lua flags=allow-oom
-- Returns the stored format, and gives an empty or older database ours: format 2 only adds to format 1.
-- A script that may write is refused by a replica and by a server that cannot save, so this finds those out too.
-- KEYS: the format, and the key of a restore unless the caller is one. ARGV: this release's format.

if KEYS[2] and redis.call('EXISTS', KEYS[2]) == 1 then return 'restoring' end
local stored = redis.call('SET', KEYS[1], ARGV[1], 'NX', 'GET') or ARGV[1]
if string.match(stored, '^%d+$') and tonumber(stored) < tonumber(ARGV[1]) then
  redis.call('SET', KEYS[1], ARGV[1])
end
return stored
