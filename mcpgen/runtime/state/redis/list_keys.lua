-- The keys in a kind's index that have not expired, by Redis's clock.
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
return redis.call('ZRANGEBYSCORE', KEYS[1], now + 1, '+inf')
