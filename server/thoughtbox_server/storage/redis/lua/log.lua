-- What the scripts on one log share. An entry is {seq, mark, body}.
-- include clock.lua

local events, receipts, receipt_expiries, writer, waiters, leases, snapshots = unpack(KEYS)

local function id_of(seq)
  return integer_text(seq) .. '-0'
end

local function entry_of(stored)
  local id, fields = stored[1], stored[2]
  return {tonumber(id:match('%d+')), fields[2] or '', fields[4] or ''}
end

local function entry_at(seq)
  local stored = redis.call('XRANGE', events, id_of(seq), id_of(seq))[1]
  return stored and entry_of(stored)
end

local function head()
  local stored = redis.call('XREVRANGE', events, '+', '-', 'COUNT', '1')[1]
  return stored and entry_of(stored) or {0, ''}
end

local function has_position(seq, mark)
  local entry = tonumber(seq) == 0 and {0, ''} or entry_at(seq)
  return entry and entry[2] == mark
end

-- The head's seq and mark, and the receipts for the keys in ARGV from `first` on. One that has expired by
-- this clock comes with its expiry, for the node to judge by its own.
local function read_head(first)
  local found = {}
  for index = first, #ARGV do
    local key = ARGV[index]
    local receipt = redis.call('HGET', receipts, key)
    if receipt then
      local expiry = tonumber(redis.call('ZSCORE', receipt_expiries, key) or math.huge)
      found[#found + 1] = {key, receipt, expiry <= now_us() and expiry or nil}
    end
  end
  local last = head()
  return {last[1], last[2], found}
end

-- A list, and a function that adds an entry to it if that fits. The first always does.
local function page_of(max_bytes)
  local page, room = {}, tonumber(max_bytes)
  return page, function(entry)
    room = room - #entry[3]
    if room < 0 and #page > 0 then return false end
    page[#page + 1] = entry
    return true
  end
end
