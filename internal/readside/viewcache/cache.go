// Package viewcache keeps the JSON of views in Redis.
package viewcache

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// LeaseLength is how long one lease lets readers trust the cache. It is the most that a reader can be behind
	// without falling back on Kubernetes.
	LeaseLength = 2 * time.Second

	// readTimeout and failurePause bound what a hung Redis costs: one caller waits for readTimeout, and then nobody
	// asks Redis for failurePause.
	readTimeout  = 400 * time.Millisecond
	failurePause = time.Second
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
	// gets joins the calls of Get that need a lease.
	gets batcher

	// pausedUntil is the end of the pause after a failed read, in Unix nanoseconds.
	pausedUntil atomic.Int64
	// trustedAt is the start of the last read under a lease, in Unix nanoseconds.
	trustedAt atomic.Int64
}

// Close closes the connections to Redis.
func (c *Cache) Close() error { return c.redis.Close() }

var healthScript = redis.NewScript(`return {redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[3])}`)

// Health asks whether Redis answers, and whether reads can use it now.
func (c *Cache) Health(ctx context.Context) (up, trusted bool) {
	reply, err := c.run(ctx, healthScript)
	return err == nil, err == nil && reply[0] == int64(len(c.keys))
}

// whileTrusted begins every script that read runs, and ends it if the cache cannot be trusted. It removes the last
// argument. That is empty for an ordinary read, and otherwise names the expired lease that the caller accepts.
const whileTrusted = `local expired = table.remove(ARGV)
if expired == '' then
  if redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[3]) ~= 3 then return false end
elseif redis.call('HGET', KEYS[1], 'leaseEnd') ~= expired or redis.call('EXISTS', KEYS[2]) == 0 then return false end
`

// read runs a script that begins with whileTrusted.
func (c *Cache) read(ctx context.Context, script *redis.Script, args ...any) ([]any, error) {
	expiredLease := expiredLeaseOf(ctx)
	began := time.Now().UnixNano()
	reply, err := c.run(ctx, script, append(args, expiredLease)...)
	if err == nil && expiredLease == "" {
		c.trustedAt.Store(began)
	}
	return reply, err
}

// run runs a script that only reads. Every failure, and a reply of nil, is ErrUncached.
func (c *Cache) run(ctx context.Context, script *redis.Script, args ...any) ([]any, error) {
	if time.Now().UnixNano() < c.pausedUntil.Load() {
		return nil, ErrUncached
	}
	bounded, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	reply, err := script.Run(bounded, c.redis, c.keys, args...).Slice()
	if err == nil {
		return reply, nil
	}
	if !errors.Is(err, redis.Nil) && ctx.Err() == nil {
		c.pauseReads(err)
	}
	return nil, ErrUncached
}

// pauseReads keeps reads away from a Redis that has failed. It logs only the first failure of an outage.
func (c *Cache) pauseReads(cause error) {
	now := time.Now()
	lastPauseEnd := c.pausedUntil.Swap(now.Add(failurePause).UnixNano())
	if lastPauseEnd < now.Add(-time.Minute).UnixNano() {
		c.log.Warn("Redis does not answer; reading from Kubernetes", "error", cause)
	}
}
