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
local key, verb, ring, max_fields = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local arguments = { unpack(ARGV, 4) }

-- A write that takes no memory comes first. A replica refuses it, and a full Redis lets a script go on once it has
-- written. A script's flags would say the same, but Redis 6.2 has none.
local written = redis.pcall('HDEL', key, '')
if type(written) == 'table' then
  return redis.error_reply(string.match(written.err, 'READONLY[%w%p ]*') or written.err)
end

local function number(field)
  return tonumber(redis.call('HGET', key, field))
end

local function info(section, field)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and string.match(text, field .. ':(%x+)')
end

-- Only a restart or a change of role can bring back old data, and each changes one of these. Empty if INFO is refused.
local function server()
  local run, history = info('server', 'run_id'), info('replication', 'master_replid')
  return run and history and run .. history or ''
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

if not epoch or verb == 'renew' or redis.call('HLEN', key) > max_fields then
  renew(0)
end

if verb == 'identify' then
  return server()
elseif verb == 'connect' then
  -- A client that comes from another server may have left bumps there, while both were primaries.
  local here, came_from = server(), arguments[1]
  if here == '' or redis.call('HGET', key, 'server') ~= here or (came_from ~= '' and came_from ~= here) then
    renew(0)
  end
  return here
elseif verb == 'bump' then
  local slug, revision, event, tags = arguments[1], tonumber(arguments[2]), arguments[3], arguments[4]
  if redis.call('HGET', key, 'b:' .. slug) ~= event then
    redis.call('HSET', key, 'b:' .. slug, event, 'r:' .. slug, math.max(revision, number('r:' .. slug) or 0))
    outdate(tags)
  end
elseif verb == 'launch' then
  local launch, previous, tags = arguments[1], arguments[2], arguments[3]
  local known = redis.call('HGET', key, 'launch') or ''
  if launch ~= known and launch ~= redis.call('HGET', key, 'before') then
    outdate(previous == known and tags or 'site')
    redis.call('HSET', key, 'launch', launch, 'before', previous)
  end
elseif verb == 'changes' then
  local seen_epoch, seen = tonumber(arguments[1]), tonumber(arguments[2])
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
  bundles[arguments[1]] = now + tonumber(arguments[2])
  redis.call('HSET', key, 'bundles', cjson.encode(bundles))
elseif verb == 'mark' then
  return { epoch, counter, number('t:' .. arguments[1]) or 0 }
elseif verb == 'fence' then
  local slug, tag, revision, store = arguments[1], arguments[2], tonumber(arguments[3]), arguments[4]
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
