#!lua flags=no-writes
-- ARGV: agents. Returns those that a live node has, once for each such node.
-- include presence.lua

local found = {}
for id, node in pairs(nodes()) do
  for _, agent_id in ipairs(node.left_ms > 0 and ARGV or {}) do
    if redis.call('SISMEMBER', agents_of(id), agent_id) == 1 then found[#found + 1] = agent_id end
  end
end
return found
