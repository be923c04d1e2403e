-- Fails unless the node that holds this key takes writes. It changes nothing.
local reply = redis.pcall('SETRANGE', KEYS[1], 0, '')
if type(reply) == 'table' and not string.find(reply.err, 'WRONGTYPE') then return reply end
return {}
