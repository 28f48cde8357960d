package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Collection is a kind of view.
type Collection string

// The collections. An object's key is namespace/name, and its pods' keys go on from there in the same form.
const (
	Rollouts    Collection = "rollouts"
	RolloutPods Collection = "rollout-pods"
	SidecarSets Collection = "sidecarsets"
	SidecarPods Collection = "sidecar-pods"
	Pools       Collection = "pools"
	PoolPods    Collection = "pool-pods"
	Placements  Collection = "placements"
	// A cluster's key is /name, and a binding's namespace/placement/cluster.
	Clusters Collection = "clusters"
	Bindings Collection = "bindings"
	// Namespaces and Workloads are never cached.
	Namespaces Collection = "namespaces"
	Workloads  Collection = "workloads"
)

// Streamed reports whether the collection holds objects' own views, and not their pods.
func (c Collection) Streamed() bool {
	return c != RolloutPods && c != SidecarPods && c != PoolPods && c != Namespaces && c != Workloads
}

// Entry is one cached view.
type Entry struct {
	Key string
	// Version is the resourceVersion of the object behind the view, or 0.
	Version uint64
	JSON    string
}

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

// Names are joined with spaces, which neither a collection, a tag nor a Kubernetes name holds.
func field(collection Collection, key string) string { return string(collection) + " " + key }

func member(collection Collection, tag, key string) string {
	return string(collection) + " " + tag + " " + key
}

var getScript = redis.NewScript(whileTrusted + `return {redis.call('HGET', KEYS[1], ARGV[1])}`)

// Get returns one entry, or ErrUncached. A missing entry may only be too new, so that is ErrUncached too.
func (c *Cache) Get(ctx context.Context, collection Collection, key string) (Entry, error) {
	reply, err := c.read(ctx, getScript, field(collection, key))
	if err != nil || len(reply) == 0 || reply[0] == nil {
		return Entry{}, ErrUncached
	}
	return decode(key, reply[0]), nil
}

// The reply is the total, the checked entries' versions, and then keys and entries in turn.
var rangeScript = redis.NewScript(whileTrusted + `
local fields, members, limit, checks = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local reply, taken = {0}, 0
for i = 5, 4 + checks do
  reply[#reply + 1] = string.match(redis.call('HGET', KEYS[1], fields .. ARGV[i]) or '', '^%d*')
end
for i = 5 + checks, #ARGV, 2 do
  local first, last = '[' .. members .. ARGV[i], '(' .. members .. ARGV[i] .. '\255'
  reply[1] = reply[1] + redis.call('ZLEXCOUNT', KEYS[2], first, last)
  for _, member in ipairs(redis.call('ZRANGEBYLEX', KEYS[2], '(' .. members .. ARGV[i + 1], last, 'LIMIT', 0, limit - taken)) do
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

func (e Entry) encode() string { return strconv.FormatUint(e.Version, 10) + " " + e.JSON }

// decode leaves JSON empty for a value that is not ours, which then fails to parse.
func decode(key string, value any) Entry {
	text, _ := value.(string)
	digits, view, _ := strings.Cut(text, " ")
	version, _ := strconv.ParseUint(digits, 10, 64)
	return Entry{Key: key, Version: version, JSON: view}
}
