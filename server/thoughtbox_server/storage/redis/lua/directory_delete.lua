#!lua flags=allow-oom
-- KEYS: a namespace's values and keys. ARGV: key.

redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[1])
