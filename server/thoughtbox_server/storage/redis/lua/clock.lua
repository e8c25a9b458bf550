-- Read once in a script, and not at all in one that has no use for it.
local time

local function now_us()
  time = time or redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local function now_ms()
  return math.floor(now_us() / 1000)
end

-- Lua would print a large number with an exponent.
local function integer_text(number)
  return string.format('%.0f', number)
end
