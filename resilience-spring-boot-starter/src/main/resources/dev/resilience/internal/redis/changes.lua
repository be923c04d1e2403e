-- The document of changes. With no arguments this returns its digest and the time; with one, also the document.
-- With three it replaces the document ARGV[1] by ARGV[2], unless the time ARGV[3] has passed: by then the sender
-- may have concluded that the write was lost.
local life = 30 * 86400
local now = redis.call('TIME')
now = now[1] * 1000 + math.floor(now[2] / 1000)
if ARGV[3] then
  if now > tonumber(ARGV[3]) then return {'late'} end
  if (redis.call('HGET', KEYS[1], 'document') or '') ~= ARGV[1] then return {'outdated'} end
  redis.call('HSET', KEYS[1], 'document', ARGV[2], 'digest', redis.sha1hex(ARGV[2]))
  -- Redis does not undo a script that fails, so nothing may fail after the write. The next read repeats this.
  redis.pcall('EXPIRE', KEYS[1], life)
  return {'written'}
end
local left = redis.call('TTL', KEYS[1])
if left ~= -2 and left < life - 3600 then redis.call('EXPIRE', KEYS[1], life) end
local document = ARGV[1] and redis.call('HGET', KEYS[1], 'document')
return {redis.call('HGET', KEYS[1], 'digest') or '', now, document or ''}
