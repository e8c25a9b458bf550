#!lua flags=allow-oom
-- Rename a staged log to its real key. KEYS: the staged log, the log. ARGV: how many entries were staged.

if redis.call('XLEN', KEYS[1]) ~= tonumber(ARGV[1]) then return 'lost' end
if redis.call('RENAMENX', KEYS[1], KEYS[2]) == 0 then
  redis.call('UNLINK', KEYS[1])
  return 'stale'
end
redis.call('PERSIST', KEYS[2])
return 'stored'
