-- What the scripts on presence share. KEYS[1] is a hash that gives each node's deadline and stamp.
-- include clock.lua

local function agents_of(node_id)
  return KEYS[1] .. ':' .. node_id
end

local function nodes()
  local all, stored = {}, redis.call('HGETALL', KEYS[1])
  for index = 1, #stored, 2 do
    local deadline, stamp = stored[index + 1]:match('(%d+) (%w+)')
    all[stored[index]] = {left_ms = deadline - now_ms(), stamp = stamp}
  end
  return all
end
