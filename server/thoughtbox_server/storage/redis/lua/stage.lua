#!lua
-- Add to a staged log, which expires if its writer dies.
-- KEYS: the staged log. ARGV: packed entries, lifetime in ms.
-- include clock.lua

for _, entry in ipairs(cmsgpack.unpack(ARGV[1])) do
  redis.call('XADD', KEYS[1], integer_text(entry[1]) .. '-0', 'mark', entry[2], 'body', entry[3])
end
redis.call('PEXPIRE', KEYS[1], ARGV[2])
