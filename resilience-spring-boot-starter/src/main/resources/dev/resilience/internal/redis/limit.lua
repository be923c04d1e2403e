-- Takes permits from one key's allowance, or gives them back. The arithmetic is that of the core's buckets.
-- docs/cluster.md describes the fields.
--
-- The arguments are the shape, 1 if the limit has keys, and then any number of these, which are carried out in turn:
--   take, cost, charge, max-wait, the number of such calls
--   refund, cost, charge, the time of the grant, its delay
-- The reply is the time, and for each call and refund: its delay, the permits in use, and when all are free again.
--
-- Lua's numbers are doubles, which hold the clock exactly in microseconds but not in nanoseconds. So moments are
-- microseconds, and all else is nanoseconds counted from now.
--
-- Some cluster proxies read a script, and refuse it unless each command names its key as KEYS[1].
local shape = ARGV[1] -- The algorithm, count, period, interval, capacity and whether that bounds a queue.
local algorithm, count, period, interval, capacity, bounded = string.match(shape, '(%a) (%d+) (%d+) (%d+) (%d+) (%d)')
count, period, interval, capacity = tonumber(count), tonumber(period), tonumber(interval), tonumber(capacity)
local cost, charge, maxWait
local max, min, ceil = math.max, math.min, math.ceil

local stored = redis.call('HMGET', KEYS[1], 'shape', 'seen', 'skew', 'due', 'used', 'head', 'tail', 'dropped',
  'cut', 'cutUntil')
local clock = redis.call('TIME')
local skew = tonumber(stored[3]) or 0
local now = clock[1] * 1000000 + clock[2] + skew
local seen = tonumber(stored[2]) or now
local changed, granted = false, false
if now < seen then -- The clock was set back, or a replica with a slower one took over.
  skew, now, changed = skew + seen - now, seen, true
end
-- When a bucket will have drained, a fixed window ends, or the last caller of a sliding window goes.
local due = max(0, (tonumber(stored[4]) or 0) - (now - seen) * 1000)
local used = tonumber(stored[5]) or 0
local head, tail, dropped = tonumber(stored[6]) or 0, tonumber(stored[7]) or 0, tonumber(stored[8]) or -1

-- A sliding window's log is the fields from head up to tail. Each is read once, however many calls look at it.
local log = {}

local function entry(index)
  if not log[index] then
    local moment, permits = string.match(redis.call('HGET', KEYS[1], index), '(%d+) (%d+)')
    log[index] = {(moment - now) * 1000, tonumber(permits)}
  end
  return log[index][1], log[index][2]
end

local function put(index, at, permits)
  log[index] = {ceil(at / 1000) * 1000, permits}
  redis.call('HSET', KEYS[1], index, string.format('%.0f %.0f', now + ceil(at / 1000), permits))
end

local function drop(upTo)
  while head < tail do
    local at, permits = entry(head)
    if at > upTo then break end
    redis.call('HDEL', KEYS[1], head)
    head, used, dropped = head + 1, used - permits, now + at / 1000
  end
end

local function append(at, permits)
  local keyed = ARGV[2] == '1'
  local slice = period / (keyed and 32 or 1024) / 1000
  used = used + permits
  if head < tail then
    local last, had = entry(tail - 1)
    if last >= at or (tail - head >= (keyed and 64 or 4096)
        and math.floor((now + last / 1000) / slice) == math.floor((now + at / 1000) / slice)) then
      return put(tail - 1, max(at, last), had + permits)
    end
  end
  put(tail, at, permits)
  tail = tail + 1
end

local function windowEnd()
  return period - math.fmod(now, period / 1000) * 1000
end

-- The settings have changed. Used permits carry over, up to the new capacity. The excess is remembered separately:
-- while instances disagree on the settings, each call to the stricter one would otherwise refill the other.
local cutFor = max(0, (tonumber(stored[10]) or 0) - now) * 1000
if stored[1] and stored[1] ~= shape then
  local was, oldCount, oldPeriod, oldInterval = string.match(stored[1], '(%a) (%d+) (%d+) (%d+)')
  if was == 's' then drop(-oldPeriod) end
  local out = was == 's' and used
      or was == 'f' and (due > 0 and (ceil(due / oldPeriod) - 1) * oldCount + used or 0)
      or due / oldInterval
  if was ~= 's' or algorithm ~= 's' then
    if cutFor > 0 then
      local cut = tonumber(stored[9])
      out = out + ((algorithm == 't' or algorithm == 'l') and min(cut, cutFor / interval) or cut)
    end
    cutFor = out > capacity and max(cutFor, was == 's' and due + oldPeriod or due) or 0
    redis.call('DEL', KEYS[1])
    if cutFor > 0 then redis.call('HSET', KEYS[1], 'cut', out - capacity, 'cutUntil', now + ceil(cutFor / 1000)) end
    out = min(out, capacity)
    due, used, head, tail = 0, 0, 0, 0
    if algorithm == 'f' then
      due, used = windowEnd(), ceil(out)
    elseif algorithm ~= 's' then
      due = math.floor(out * interval)
    elseif out > 0 then
      append(0, ceil(out))
    end
  end
  changed = true
end

-- Each returns how long the call must wait, or else minus the time until it would be granted.
local function takeFromBucket()
  local fits = due - (capacity - cost) * interval
  local at = algorithm == 'l' and due or max(fits, 0)
  local early = max(at - maxWait, bounded == '1' and fits or 0)
  if early > 0 then return -early end
  due = due + charge
  return at
end

local function takeFromFixedWindow()
  if due == 0 then due, used = windowEnd(), 0 end
  local full = used + cost > count
  local at = max(0, full and due or due - period)
  if at > maxWait then return maxWait - at end
  if full then due, used = due + period, 0 end
  used = used + cost
  return at
end

local function takeFromSlidingWindow()
  local at, excess, index = due, used + cost - count, head
  while excess > 0 do
    local taken, permits = entry(index)
    at, excess, index = max(at, taken + period), excess - permits, index + 1
  end
  if at > maxWait then return maxWait - at end
  -- Redis refuses a script's first write when it is out of memory, but lets a deletion through and all that follows.
  if not granted then redis.call('HSET', KEYS[1], 'shape', shape) end
  drop(at - period)
  append(at, cost)
  due = at
  return at
end

local function refund(at)
  if algorithm == 't' then -- Calls that wait behind this one keep what they were promised.
    due = max(0, due - max(0, charge - max(0, due - at - charge - (capacity - cost) * interval)))
  elseif algorithm == 'l' then -- Only the last in the queue, or two calls would leave together.
    if due == at + charge then due = max(0, at) end
  elseif algorithm == 'f' then
    if at >= due - period and at < due and due > 0 then used = max(0, used - cost) end
  else
    local index = tail
    while index > head and entry(index - 1) >= at do index = index - 1 end
    if index < tail and now + at / 1000 > dropped then
      local taken, permits = entry(index)
      local back = min(cost, permits)
      used = used - back
      put(index, taken, permits - back)
      if index == tail - 1 and permits == back then
        redis.call('HDEL', KEYS[1], index)
        tail = index
      end
    end
  end
end

-- How many permits are in use, and the time until all are free again.
local function usage()
  if algorithm == 's' then return used, head < tail and max(0, entry(tail - 1) + period) or 0 end
  if algorithm == 'f' then return due > period and count or used, due end
  return ceil(due / interval), due
end

local reply, size = {now}, 1
local function answer(delay)
  reply[size + 1], reply[size + 2], reply[size + 3] = delay < 0 and math.floor(delay) or ceil(delay), usage()
  size = size + 3
end

local take = algorithm == 'f' and takeFromFixedWindow or algorithm == 's' and takeFromSlidingWindow or takeFromBucket
for first = 3, #ARGV, 5 do
  cost, charge = tonumber(ARGV[first + 1]), tonumber(ARGV[first + 2])
  if ARGV[first] == 'take' then
    maxWait = tonumber(ARGV[first + 3])
    for _ = 1, tonumber(ARGV[first + 4]) do
      local delay = take()
      granted = granted or delay >= 0
      answer(delay)
    end
  else
    if stored[1] == shape then refund((ARGV[first + 3] - now) * 1000 + ARGV[first + 4]) end
    changed = true
    answer(0)
  end
end

if granted or changed then
  if algorithm == 't' or algorithm == 'l' then
    redis.call('HSET', KEYS[1], 'shape', shape, 'seen', now, 'skew', skew, 'due', due)
  else
    redis.call('HSET', KEYS[1], 'shape', shape, 'seen', now, 'skew', skew, 'due', due, 'used', used,
      'head', head, 'tail', tail, 'dropped', dropped)
  end
  -- Expiry counts from the script's start, in whole milliseconds, so it gets a margin.
  redis.call('PEXPIRE', KEYS[1], string.format('%.0f', ceil(max(reply[size], due, cutFor) / 1000000) + 1000))
end
return reply
