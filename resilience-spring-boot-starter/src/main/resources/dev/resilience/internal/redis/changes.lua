-- The document of changes. With no arguments this answers its digest and the time; with one, also the document.
-- With three it replaces the document ARGV[1] by ARGV[2], unless the time ARGV[3] has passed: by then the operator
-- may have been told that the change failed.
local key, life = KEYS[1], 30 * 86400
local now = redis.call('TIME')
now = now[1] * 1000 + math.floor(now[2] / 1000)
if ARGV[3] then
  if now > tonumber(ARGV[3]) or (redis.call('HGET', key, 'document') or '') ~= ARGV[1] then return {} end
  redis.call('HSET', key, 'document', ARGV[2], 'digest', redis.sha1hex(ARGV[2]))
end
local left = redis.call('TTL', key)
if left ~= -2 and left < life - 3600 then redis.call('EXPIRE', key, life) end
return {redis.call('HGET', key, 'digest') or '', now, #ARGV == 1 and redis.call('HGET', key, 'document') or ''}
