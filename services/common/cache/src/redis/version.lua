#!lua flags=allow-oom
-- The content version. All of it is one hash, so Redis can only lose it whole.
--
--   epoch, counter   the version
--   server           the Redis server that the epoch began on
--   store            the ID of the store that the revisions are of
--   t:<tag>          the counter of the tag's last bump
--   r:<slug>         the article's highest known state revision
--   b:<slug>         the article's event that was bumped last
--   c:<n>            the tags of a recent bump, in a ring
--   launch, before   the last launch that was bumped, and the one before it
--   bundles          JSON: the templates that gateways use, each with the second until which that holds
--
-- The flag lets a bump through when Redis is full, and makes a replica refuse the script.
local key, verb, ring = KEYS[1], ARGV[1], tonumber(ARGV[2])

local function number(field)
  return tonumber(redis.call('HGET', key, field))
end

-- Only a restart or a change of role can bring back old data, and each changes one of these.
local function server()
  return string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
    .. string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')
end

local epoch, counter = number('epoch'), number('counter')

local function renew(above)
  local now = redis.call('TIME')
  epoch, counter = math.max(now[1] * 1000000 + now[2], (epoch or 0) + 1, above + 1), 0
  redis.call('UNLINK', key)
  redis.call('HSET', key, 'epoch', string.format('%d', epoch), 'counter', 0, 'server', server())
end

local function outdate(tags)
  counter = redis.call('HINCRBY', key, 'counter', 1)
  redis.call('HSET', key, 'c:' .. counter % ring, tags)
  for tag in string.gmatch(tags, '%S+') do
    redis.call('HSET', key, 't:' .. tag, counter)
  end
end

if not epoch or verb == 'renew' then
  renew(0)
end

if verb == 'connect' then
  -- A client that comes from another server may have left bumps there, while both were primaries.
  local here, came_from = server(), ARGV[3]
  if redis.call('HGET', key, 'server') ~= here or (came_from ~= '' and came_from ~= here) then
    renew(0)
  end
  return here
elseif verb == 'bump' then
  local slug, revision, event, tags = ARGV[3], tonumber(ARGV[4]), ARGV[5], ARGV[6]
  if redis.call('HGET', key, 'b:' .. slug) ~= event then
    redis.call('HSET', key, 'b:' .. slug, event, 'r:' .. slug, math.max(revision, number('r:' .. slug) or 0))
    outdate(tags)
  end
elseif verb == 'launch' then
  local launch, previous, tags = ARGV[3], ARGV[4], ARGV[5]
  local known = redis.call('HGET', key, 'launch') or ''
  if launch ~= known and launch ~= redis.call('HGET', key, 'before') then
    outdate(previous == known and tags or 'site')
    redis.call('HSET', key, 'launch', launch, 'before', previous)
  end
elseif verb == 'changes' then
  local seen_epoch, seen = tonumber(ARGV[3]), tonumber(ARGV[4])
  if epoch < seen_epoch or (epoch == seen_epoch and counter < seen) then
    renew(seen_epoch)
  end
  if epoch ~= seen_epoch or counter - seen > ring then
    return { epoch, counter, false }
  end
  local missed = {}
  for n = seen + 1, counter do
    table.insert(missed, redis.call('HGET', key, 'c:' .. n % ring))
  end
  return { epoch, counter, missed }
elseif verb == 'announce' or verb == 'bundles' then
  local now, bundles, names = tonumber(redis.call('TIME')[1]), {}, {}
  for name, ends in pairs(cjson.decode(redis.call('HGET', key, 'bundles') or '{}')) do
    if ends > now then
      bundles[name] = ends
      table.insert(names, name)
    end
  end
  if verb == 'bundles' then
    table.sort(names)
    return names
  end
  bundles[ARGV[3]] = now + tonumber(ARGV[4])
  redis.call('HSET', key, 'bundles', cjson.encode(bundles))
elseif verb == 'mark' then
  return { epoch, counter, number('t:' .. ARGV[3]) or 0 }
elseif verb == 'fence' then
  local slug, tag, revision, store = ARGV[3], ARGV[4], tonumber(ARGV[5]), ARGV[6]
  local known_store = redis.call('HGET', key, 'store')
  if store ~= '' and store ~= known_store then
    if known_store then
      renew(0)
    end
    redis.call('HSET', key, 'store', store)
  end
  local known = number('r:' .. slug)
  if known and known > revision then
    return { epoch, counter, false, known }
  end
  if known ~= revision then
    redis.call('HSET', key, 'r:' .. slug, revision)
    -- With no revision known, no page of this article has been cached in this epoch.
    if known then
      outdate(tag)
    end
  end
  return { epoch, counter, number('t:' .. tag) or 0, revision }
end
