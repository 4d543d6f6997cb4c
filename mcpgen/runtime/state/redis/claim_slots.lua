-- Records how many slots a process holds, and grants it as many of those it wants as are free.
-- A claim is "held turn seen". `turn` is when its process began to wait, or 0. One free slot is
-- kept for each process that has waited longer, so that a busy one cannot starve the others.
local me, size, held, wanted = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local lease, renew, stall = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local channels, mark = ARGV[8], ARGV[9]
-- Redis has lost its data, and the other processes' claims with it.
if redis.call('GET', KEYS[2]) ~= mark then wanted = 0 end

local function is_present(process)
    return (redis.pcall('PUBSUB', 'NUMSUB', channels .. process)[2] or 0) > 0
end

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local free, turns, mine = size - held, {}, {held = 0, turn = 0, seen = 0}
local claims = redis.call('HGETALL', KEYS[1])
for at = 1, #claims, 2 do
    local count, turn, seen = string.match(claims[at + 1], '(%d+) (%d+) (%d+)')
    local claim = {held = tonumber(count), turn = tonumber(turn), seen = tonumber(seen)}
    if claims[at] == me then
        mine = claim
    elseif now - claim.seen > lease and (now - claim.seen > stall or not is_present(claims[at])) then
        redis.call('HDEL', KEYS[1], claims[at])
    else
        free = free - claim.held
        if claim.turn > 0 and now - claim.seen <= 2 * renew then table.insert(turns, claim.turn) end
    end
end
local turn = mine.turn > 0 and mine.turn or now
for _, other in ipairs(turns) do
    if other < turn or mine.turn == 0 then free = free - 1 end
end
local granted = math.max(0, math.min(wanted, free))
if granted == wanted then turn = 0 elseif granted > 0 then turn = now end
held = held + granted
if held == 0 and turn == 0 then
    redis.call('HDEL', KEYS[1], me)
elseif held ~= mine.held or turn ~= mine.turn or now - mine.seen >= renew / 2 then
    redis.call('HSET', KEYS[1], me, string.format('%d %.0f %.0f', held, turn, now))
    redis.call('PEXPIRE', KEYS[1], stall)
end
return granted
