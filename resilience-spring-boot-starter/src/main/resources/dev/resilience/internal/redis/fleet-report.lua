-- Stores one instance's row and its answers to searches, and adds its counts to the traffic of one second.
-- ARGV: its id; its slot, 0 to look for one, or -1 to do without; how long the row is kept (ms); its status; the second
-- that follows its last report; its level of shedding and its counts; then a search's number, text and answer for each.
-- It returns the time, the second, the slot, the number of instances, and then the number and text of each search.
local SLOTS, SECONDS, SEARCHES, SEARCH_MILLIS, KEY_MILLIS = 1000, 310, 8, 10000, 660000
local clock = redis.call('TIME')
local second = tonumber(clock[1])
local now = second * 1000 + math.floor(clock[2] / 1000)
local id, slot = ARGV[1], tonumber(ARGV[2])
-- A report that comes near the end of a second must neither skip one nor count twice in one.
if math.abs(ARGV[5] - second) <= 1 then second = tonumber(ARGV[5]) end

local function numbered(prefix, count)
  local fields = {}
  for i = 1, count do fields[i] = prefix .. i end
  return fields
end

local function numbers(text)
  local all = {}
  for number in string.gmatch(text or '', '%d+') do all[#all + 1] = tonumber(number) end
  return all
end

-- The id of the instance that a row belongs to, or nil if the slot is free.
local function owner(row)
  local at, life, whose = string.match(row or '', '^(%d+) (%d+) (%S+) ')
  if at and math.abs(now - at) <= tonumber(life) then return whose end
end

local bucket = 'traffic:' .. second % SECONDS
local held = redis.call('HMGET', KEYS[1], 'size', 'row:' .. slot, bucket, 'traffic:' .. (second - 3) % SECONDS,
  unpack(numbered('search:', SEARCHES)))
local size = math.min(tonumber(held[1]) or 0, SLOTS)

if slot == 0 or (slot > 0 and (owner(held[2]) or id) ~= id) then
  slot = -1
  for i, row in ipairs(redis.call('HMGET', KEYS[1], unpack(numbered('row:', math.min(size + 1, SLOTS))))) do
    local whose = owner(row)
    if whose == id or (not whose and slot < 0) then slot = i end
  end
end
size = math.max(size, slot)

-- A bucket holds its second, how many instances reported, their highest level of shedding, and the sums.
local sums, counts = numbers(held[3]), numbers(ARGV[6])
if sums[1] ~= second then sums = {second} end
sums[2] = (sums[2] or 0) + 1
sums[3] = math.max(sums[3] or 0, counts[1])
for i = 2, #counts do sums[i + 2] = (sums[i + 2] or 0) + counts[i] end
local writes = {'size', size, bucket, table.concat(sums, ' ')}

local function write(field, value)
  writes[#writes + 1] = field
  writes[#writes + 1] = value
end

if slot > 0 then write('row:' .. slot, now .. ' ' .. ARGV[3] .. ' ' .. id .. ' ' .. ARGV[4]) end

local earlier = numbers(held[4])
local reply = {now, second, slot, earlier[1] == second - 3 and earlier[2] or size}
for search = 1, SEARCHES do
  local at, text = string.match(held[4 + search] or '', '^(%d+) (.*)$')
  if at and math.abs(now - at) > SEARCH_MILLIS then
    redis.call('HDEL', KEYS[1], 'search:' .. search, unpack(numbered('answer:' .. search .. ':', size)))
  elseif at and slot > 0 then
    reply[#reply + 1] = search
    reply[#reply + 1] = text
    for i = 7, #ARGV, 3 do
      if tonumber(ARGV[i]) == search and ARGV[i + 1] == text then write('answer:' .. search .. ':' .. slot, ARGV[i + 2]) end
    end
  end
end
redis.call('HSET', KEYS[1], unpack(writes))
redis.call('PEXPIRE', KEYS[1], KEY_MILLIS)
return reply
