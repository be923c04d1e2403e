-- Reads what fleet-report.lua has stored, and asks all instances for each search in ARGV.
-- It returns the time and the number of rows, then the rows, then for each search one answer for each row, and then
-- the traffic. It writes with pcall, so that a Redis that refuses writes still shows the last reports.
local SLOTS, SECONDS, SEARCHES = 1000, 310, 8
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function numbered(prefix, count)
  local fields = {}
  for i = 1, count do fields[i] = prefix .. i end
  return fields
end

local held = redis.call('HMGET', KEYS[1], 'size', unpack(numbered('search:', SEARCHES)))
local size = math.min(tonumber(held[1]) or 0, SLOTS)
local reply, slots = {now, 0}, {}
if size == 0 then return reply end

for slot, row in ipairs(redis.call('HMGET', KEYS[1], unpack(numbered('row:', size)))) do
  local at, life = string.match(row or '', '^(%d+) (%d+) %S+ ')
  if at and math.abs(now - at) <= tonumber(life) then
    slots[#slots + 1] = slot
    reply[#reply + 1] = row
  end
end
reply[2] = #slots

local asked, texts = {}, {}
for search = 1, SEARCHES do
  local at, text = string.match(held[1 + search] or '', '^(%d+) (.*)$')
  asked[search], texts[search] = tonumber(at) or 0, text
end
for _, text in ipairs(ARGV) do
  -- A new search takes the place of the one that was asked for longest ago.
  local search = 1
  for other = 2, SEARCHES do
    if texts[search] ~= text and (texts[other] == text or asked[other] < asked[search]) then search = other end
  end
  local fields, answers = numbered('answer:' .. search .. ':', size), {}
  if texts[search] == text then
    answers = redis.call('HMGET', KEYS[1], unpack(fields))
  else
    redis.pcall('HDEL', KEYS[1], unpack(fields))
  end
  redis.pcall('HSET', KEYS[1], 'search:' .. search, now .. ' ' .. text)
  asked[search], texts[search] = now, text
  for _, slot in ipairs(slots) do reply[#reply + 1] = answers[slot] or '' end
end

for _, bucket in ipairs(redis.call('HMGET', KEYS[1], 'traffic:0', unpack(numbered('traffic:', SECONDS - 1)))) do
  if bucket then reply[#reply + 1] = bucket end
end
return reply
