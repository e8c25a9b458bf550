#!lua flags=no-writes
-- KEYS: an expiring key. Returns {its expiry in ms, its value}, if it is still there.

local value = redis.call('GET', KEYS[1])
return value and {redis.call('PEXPIRETIME', KEYS[1]), value}
