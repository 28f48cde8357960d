package viewcache

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// expiredLeaseKey marks a context whose reads accept one expired lease. The value is the end of that lease.
type expiredLeaseKey struct{}

// expiredLeaseOf returns "" if the context's reads need a lease that is in force.
func expiredLeaseOf(ctx context.Context) string {
	lease, _ := ctx.Value(expiredLeaseKey{}).(string)
	return lease
}

// lastLeaseScript returns the end of the last lease, and how many milliseconds ago that was.
var lastLeaseScript = redis.NewScript(`
local ended = redis.call('HGET', KEYS[1], 'leaseEnd')
if not ended then return false end
local now = redis.call('TIME')
return {ended, now[1] * 1000 + math.floor(now[2] / 1000) - ended}`)

// Lapsed returns a context in which reads need no lease, and when the last lease ended by this machine's clock.
// Those reads get ErrUncached if the cache has since been emptied or leased again.
func (c *Cache) Lapsed(ctx context.Context) (_ context.Context, ended time.Time, err error) {
	reply, err := c.run(ctx, lastLeaseScript)
	if err != nil {
		return ctx, ended, err
	}
	lease, _ := reply[0].(string)
	age, _ := reply[1].(int64)
	ended = time.Now().Add(-time.Duration(age-1) * time.Millisecond) // Redis' time was rounded down.
	if _, err := strconv.ParseInt(lease, 10, 64); err != nil {
		return ctx, ended, ErrUncached
	}
	// A Redis that was restored from a snapshot, or a replica that lags, can be older than what was read before.
	if ended.UnixNano() < c.trustedAt.Load() {
		return ctx, ended, ErrUncached
	}
	return context.WithValue(ctx, expiredLeaseKey{}, lease), ended, nil
}
