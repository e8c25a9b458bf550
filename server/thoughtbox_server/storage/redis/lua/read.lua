#!lua flags=no-writes
-- Read a page of consecutive entries.
-- ARGV: seq and mark of a position that the log must hold, most bytes, the seq to read after, most entries.
-- include log.lua

-- XRANGE has no bound in bytes, and an entry may be a megabyte.
local STEP = 16

if not has_position(ARGV[1], ARGV[2]) then return false end
local page, add = page_of(ARGV[3])
local after, limit = tonumber(ARGV[4]), tonumber(ARGV[5])
while #page < limit do
  local step = redis.call('XRANGE', events, '(' .. id_of(after), '+', 'COUNT', math.min(STEP, limit - #page))
  for _, stored in ipairs(step) do
    if not add(entry_of(stored)) then return page end
  end
  if #step < STEP then break end
  after = page[#page][1]
end
return page
