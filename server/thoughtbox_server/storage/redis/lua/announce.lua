#!lua flags=allow-oom
-- Record which agents are connected to a node, and forget the nodes that have expired.
-- KEYS: the nodes, the version. ARGV: node, the stamp it was last given, a new random stamp, lifetime in ms,
-- how many agents arrived, those agents, the agents that left. Returns {was it known, its stamp, the version}.
-- include presence.lua

local node_id, stamp, new_stamp, lifetime_ms = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local first_agent, last_arrival = 6, 5 + ARGV[5]

local all, has_changed = nodes(), false
for id, node in pairs(all) do
  if node.left_ms <= 0 or (id == node_id and node.stamp ~= stamp) then
    redis.call('HDEL', KEYS[1], id)
    redis.call('DEL', agents_of(id))
    all[id], has_changed = nil, true
  end
end

for index = first_agent, #ARGV do
  redis.call(index <= last_arrival and 'SADD' or 'SREM', agents_of(node_id), ARGV[index])
end

local known = all[node_id]
local must_restamp = not known or #ARGV >= first_agent
if must_restamp then stamp = new_stamp end
-- A node announces itself several times a second, and each write would cost an fsync.
if must_restamp or math.abs(lifetime_ms - known.left_ms) > lifetime_ms / 10 then
  redis.call('HSET', KEYS[1], node_id, integer_text(now_ms() + lifetime_ms) .. ' ' .. stamp)
end
if must_restamp or has_changed then redis.call('SET', KEYS[2], new_stamp) end
return {known and 1 or 0, stamp, redis.call('GET', KEYS[2]) or ''}
