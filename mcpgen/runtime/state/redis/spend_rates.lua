-- Counts a call in every moving window, or in none and gives the milliseconds to wait.
-- Each key has two arguments: the calls that its window allows, and its length in seconds.
-- A key holds the times of its calls, the newest first, as the limits package writes them.
local clock = redis.call('TIME')
local now, wait = clock[1] + clock[2] / 1000000, 0
for at, key in ipairs(KEYS) do
    local oldest = redis.call('LINDEX', key, ARGV[2 * at - 1] - 1)
    if oldest then wait = math.max(wait, oldest + ARGV[2 * at] - now) end
end
if wait > 0 then return math.ceil(wait * 1000) end
for at, key in ipairs(KEYS) do
    redis.call('LPUSH', key, string.format('%.6f', now))
    while redis.call('LINDEX', key, -1) + ARGV[2 * at] <= now do redis.call('RPOP', key) end
    redis.call('PEXPIRE', key, math.ceil(ARGV[2 * at] * 1000))
end
return 0
