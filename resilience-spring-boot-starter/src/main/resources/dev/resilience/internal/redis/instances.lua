-- Registers instance ARGV[1] for ARGV[2] more milliseconds, and returns the number of registered instances.
-- The first write is one that a full or read-only Redis refuses, so this is also the check of its health.
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('ZREMRANGEBYSCORE', KEYS[1], now + 60000, '+inf') -- Left from before the clock was set back.
redis.call('PEXPIRE', KEYS[1], 60000)
return {redis.call('ZCARD', KEYS[1])}
