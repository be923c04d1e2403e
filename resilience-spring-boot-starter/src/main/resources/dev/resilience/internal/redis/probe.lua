-- Fails unless the node that holds this scratch key runs the commands of a decision. It leaves no key behind.
-- The first write is one that a full or read-only Redis refuses.
redis.call('HSET', KEYS[1], 'probe', 1)
redis.call('PEXPIRE', KEYS[1], 1000)
redis.call('HMGET', KEYS[1], 'probe')
redis.call('HGET', KEYS[1], 'probe')
redis.call('HDEL', KEYS[1], 'probe')
return {}
