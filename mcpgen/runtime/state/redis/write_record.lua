-- Replaces or deletes a record that is as expected ("*": in any state; "": absent).
-- `room` is the limit on all bulky records together, or 0 if this one is not bulky.
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local prefix, kind, key, expected, new = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local expires, room = now + ARGV[6], tonumber(ARGV[7])
local record, index, bulk, sizes = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
if expected ~= '*' and (redis.call('GET', record) or '') ~= expected then return 0 end

local function remove(name)
    local its_kind, its_key = string.match(name, '^(.-)\n(.*)$')
    redis.call('DEL', prefix .. 'record:' .. its_kind .. ':' .. its_key)
    redis.call('ZREM', prefix .. 'index:' .. its_kind, its_key)
    local size = redis.call('HGET', sizes, name)
    redis.call('ZREM', bulk, name)
    if size then
        redis.call('HDEL', sizes, name)
        redis.call('HINCRBY', sizes, 'total', -size)
    end
end

local function outlast(name, sorted)
    redis.call('PEXPIREAT', name, redis.call('ZRANGE', sorted, -1, -1, 'WITHSCORES')[2])
end

-- A full Redis refuses only a script's first write, so that must be one that needs memory.
if new ~= '' then redis.call('ZADD', index, expires, key) end
local name = kind .. '\n' .. key
remove(name)
if new == '' then return 1 end
redis.call('SET', record, new, 'PX', ARGV[6])
redis.call('ZREMRANGEBYSCORE', index, '-inf', now)
redis.call('ZADD', index, expires, key)
outlast(index, index)
if room > 0 then
    redis.call('ZADD', bulk, expires, name)
    redis.call('HSET', sizes, name, #new)
    redis.call('HINCRBY', sizes, 'total', #new)
    while true do
        local oldest = redis.call('ZRANGE', bulk, 0, 0, 'WITHSCORES')
        if not oldest[1] then break end
        if tonumber(oldest[2]) > now and tonumber(redis.call('HGET', sizes, 'total')) <= room then
            outlast(sizes, bulk)
            outlast(bulk, bulk)
            break
        end
        remove(oldest[1])
    end
end
return 1
