package store

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// readTimeout and rest bound what a hung Redis costs: a caller waits once, and for a while nobody else does.
	readTimeout  = 400 * time.Millisecond
	rest         = time.Second
	writeTimeout = 5 * time.Second
)

// ErrUncached means that the answer must come from Kubernetes: Redis is down, is not known to be
// current, or lacks the entry.
var ErrUncached = errors.New("not in the cache")

// Cache keeps views in Redis, in three keys:
//
//	views  a hash from collection and key to an entry, the writer's fence, and the end of its last lease
//	index  a sorted set of collection, tag and key, for pages
//	lease  exists while the writer vouches that the views are current
//
// Redis evicts whole keys, so a reader that finds all three has all the entries.
type Cache struct {
	redis *redis.Client
	keys  []string
	// channel carries a notice of every write.
	channel string
	log     *slog.Logger
	// These are in Unix nanoseconds. trustedAt is the start of the last read under a lease.
	restUntil, trustedAt atomic.Int64
}

// Close closes the connections to Redis.
func (c *Cache) Close() error { return c.redis.Close() }

var healthScript = redis.NewScript(`return {redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[3])}`)

// Health asks whether Redis answers, and whether reads can use it now.
func (c *Cache) Health(ctx context.Context) (up, trusted bool) {
	reply, err := c.run(ctx, healthScript)
	return err == nil, err == nil && reply[0] == int64(len(c.keys))
}

// whileTrusted begins every script that read runs. It takes off the last argument, which names a lease that may have ended.
const whileTrusted = `local lapsed = table.remove(ARGV)
if lapsed == '' then
  if redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[3]) ~= 3 then return false end
elseif redis.call('HGET', KEYS[1], 'leaseEnd') ~= lapsed or redis.call('EXISTS', KEYS[2]) == 0 then return false end
`

// read runs a script that answers nil if the cache cannot be trusted.
func (c *Cache) read(ctx context.Context, script *redis.Script, args ...any) ([]any, error) {
	lapsed, _ := ctx.Value(lapsedKey{}).(string)
	began := time.Now().UnixNano()
	reply, err := c.run(ctx, script, append(args, lapsed)...)
	if err == nil && lapsed == "" {
		c.trustedAt.Store(began)
	}
	return reply, err
}

func (c *Cache) run(ctx context.Context, script *redis.Script, args ...any) ([]any, error) {
	if time.Now().UnixNano() < c.restUntil.Load() {
		return nil, ErrUncached
	}
	bounded, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	reply, err := script.Run(bounded, c.redis, c.keys, args...).Slice()
	if err == nil {
		return reply, nil
	}
	if !errors.Is(err, redis.Nil) && ctx.Err() == nil {
		if now := time.Now(); c.restUntil.Swap(now.Add(rest).UnixNano()) < now.Add(-time.Minute).UnixNano() {
			c.log.Warn("Redis does not answer; reading from Kubernetes", "error", err)
		}
	}
	return nil, ErrUncached
}
