-- From each window, takes the newest call that was counted at least ARGV[1] seconds ago.
local clock = redis.call('TIME')
local before = clock[1] + clock[2] / 1000000 - ARGV[1]
for _, key in ipairs(KEYS) do
    local at, counted = 0, redis.call('LINDEX', key, 0)
    while counted and tonumber(counted) > before do
        at = at + 1
        counted = redis.call('LINDEX', key, at)
    end
    if counted then redis.call('LREM', key, 1, counted) end
end
