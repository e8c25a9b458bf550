#!lua flags=no-writes
-- Read the entries at the given seqs.
-- ARGV: seq and mark of a position that the log must hold, most bytes, the seqs.
-- include log.lua

if not has_position(ARGV[1], ARGV[2]) then return false end
local page, add = page_of(ARGV[3])
for index = 4, #ARGV do
  local entry = entry_at(ARGV[index])
  if not (entry and add(entry)) then break end
end
return page
