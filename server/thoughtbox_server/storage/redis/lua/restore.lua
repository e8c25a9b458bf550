#!lua
-- One step of a restore, unless another has taken over. KEYS: the restore's key. ARGV: its ticket, packed commands.

if redis.call('GET', KEYS[1]) ~= ARGV[1] then return false end
for _, command in ipairs(cmsgpack.unpack(ARGV[2])) do
  redis.call(unpack(command))
end
return true
