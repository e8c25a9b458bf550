#!lua flags=no-writes
-- KEYS: a namespace's values and keys. ARGV: ZRANGEBYLEX or ZREVRANGEBYLEX, from, to, most keys.

local found = {}
for _, key in ipairs(redis.call(ARGV[1], KEYS[2], ARGV[2], ARGV[3], 'LIMIT', 0, ARGV[4])) do
  local value = redis.call('HGET', KEYS[1], key)
  if value then found[#found + 1] = {key, value} end
end
return found
