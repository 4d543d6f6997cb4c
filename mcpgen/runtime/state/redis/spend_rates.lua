-- Counts a call in every moving window, or in none and gives the milliseconds to wait.
-- ARGV[1] is the seconds by which the call counts for longer. Then each key has two arguments: the
-- calls that its window allows, and its length in seconds.
-- A key holds the times of its calls, the newest first, as the limits package writes them.
local clock = redis.call('TIME')
local now, wait, margin = clock[1] + clock[2] / 1000000, 0, ARGV[1]
for at, key in ipairs(KEYS) do
    local oldest = redis.call('LINDEX', key, ARGV[2 * at] - 1)
    if oldest then wait = math.max(wait, oldest + ARGV[2 * at + 1] - now) end
end
if wait > 0 then return math.ceil(wait * 1000) end
for at, key in ipairs(KEYS) do
    local seconds = ARGV[2 * at + 1]
    redis.call('LPUSH', key, string.format('%.6f', now + margin))
    -- Not RPOP, which an account that was made for the limits package may lack.
    while redis.call('LINDEX', key, -1) + seconds <= now do redis.call('LTRIM', key, 0, -2) end
    -- A second more, for the margin of an earlier call.
    redis.call('PEXPIRE', key, (seconds + 1) * 1000)
end
return 0
