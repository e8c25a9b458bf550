#!lua
-- KEYS: a namespace's values and keys. ARGV: HSET or HSETNX, key, value. Returns the stored value.

redis.call(ARGV[1], KEYS[1], ARGV[2], ARGV[3])
redis.call('ZADD', KEYS[2], 0, ARGV[2])
return redis.call('HGET', KEYS[1], ARGV[2])
