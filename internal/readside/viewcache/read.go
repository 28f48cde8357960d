package viewcache

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Range selects a page of a collection, in order of key.
type Range struct {
	Collection Collection
	// Tag narrows it to the entries that were written with that tag.
	Tag string
	// Prefixes are in order, and none begins with another.
	Prefixes []string
	After    string
	Limit    int
	// Check lists keys whose versions are wanted from the same instant.
	Check []string
}

// Found is the answer to a Range.
type Found struct {
	Entries []Entry
	Total   int32
	// Versions has an entry for each key in Check that is cached.
	Versions map[string]uint64
}

// Get returns one entry, or ErrUncached. A missing entry may only be too new, so that is ErrUncached too. Calls at the
// same time share a round trip, which begins after the last of them.
func (c *Cache) Get(ctx context.Context, collection Collection, key string) (Entry, error) {
	gets := &c.gets
	if expiredLeaseOf(ctx) != "" {
		gets = &batcher{} // What is read without a lease must reach nobody who has not asked for that.
	}
	value := gets.get(field(collection, key), func(fields []any) ([]any, error) {
		// The others in the batch still need the reply if this caller goes away.
		return c.read(context.WithoutCancel(ctx), entriesScript, fields...)
	})
	if value == nil {
		return Entry{}, ErrUncached
	}
	return decode(key, value), nil
}

var entriesScript = redis.NewScript(whileTrusted + `return redis.call('HMGET', KEYS[1], unpack(ARGV))`)

// Entries returns an entry for each of up to 1,000 keys, or ErrUncached. One that is gone has no JSON.
func (c *Cache) Entries(ctx context.Context, collection Collection, keys []string) (entries []Entry, err error) {
	fields := make([]any, len(keys))
	for i, key := range keys {
		fields[i] = field(collection, key)
	}
	reply, err := c.read(ctx, entriesScript, fields...)
	for i, value := range reply {
		entries = append(entries, decode(keys[i], value))
	}
	return entries, err
}

// rangeScript takes the prefix of fields, the prefix of members, the limit, the number of keys to check, those keys,
// and then pairs of a key prefix and the key to start after. It returns the total, the versions of the checked
// entries, and then pairs of a key and its entry.
var rangeScript = redis.NewScript(whileTrusted + `
local fields, members, limit, checks = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local reply, taken = {0}, 0
for i = 5, 4 + checks do
  reply[#reply + 1] = string.match(redis.call('HGET', KEYS[1], fields .. ARGV[i]) or '', '^%d*')
end
for i = 5 + checks, #ARGV, 2 do
  local first, last = '[' .. members .. ARGV[i], '(' .. members .. ARGV[i] .. '\255'
  reply[1] = reply[1] + redis.call('ZLEXCOUNT', KEYS[2], first, last)
  local after = '(' .. members .. ARGV[i + 1]
  for _, member in ipairs(redis.call('ZRANGEBYLEX', KEYS[2], after, last, 'LIMIT', 0, limit - taken)) do
    local key = string.sub(member, #members + 1)
    reply[#reply + 1] = key
    reply[#reply + 1] = redis.call('HGET', KEYS[1], fields .. key)
    taken = taken + 1
  end
end
return reply`)

// Range returns a page, or ErrUncached.
func (c *Cache) Range(ctx context.Context, r Range) (Found, error) {
	args := []any{field(r.Collection, ""), member(r.Collection, r.Tag, ""), r.Limit, len(r.Check)}
	for _, key := range r.Check {
		args = append(args, key)
	}
	for _, prefix := range r.Prefixes {
		args = append(args, prefix, max(prefix, r.After))
	}
	reply, err := c.read(ctx, rangeScript, args...)
	if err != nil {
		return Found{}, err
	}
	total, _ := reply[0].(int64)
	found := Found{Total: int32(total), Versions: map[string]uint64{}}
	for i, key := range r.Check {
		if reply[1+i] != "" {
			found.Versions[key] = decode(key, reply[1+i]).Version
		}
	}
	for rest := reply[1+len(r.Check):]; len(rest) >= 2; rest = rest[2:] {
		key, _ := rest[0].(string)
		found.Entries = append(found.Entries, decode(key, rest[1]))
	}
	return found, nil
}
