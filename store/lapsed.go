package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// Staleness is part of every view and page that the cache can serve.
type Staleness struct {
	StaleSince *time.Time `json:"staleSince,omitempty" doc:"Absent unless Kubernetes is down. Then this comes from the cache, and may have been out of date since that time."`
}

// MarkStale sets StaleSince.
func (s *Staleness) MarkStale(since time.Time) { s.StaleSince = &since }

type lapsedKey struct{}

var lapseScript = redis.NewScript(`
local ended = redis.call('HGET', KEYS[1], 'leaseEnd')
if not ended then return false end
local now = redis.call('TIME')
return {ended, now[1] * 1000 + math.floor(now[2] / 1000) - ended}`)

// Lapsed returns a context in which reads need no lease, and when the last lease ended by this machine's clock.
// Those reads get ErrUncached if the cache has since been emptied or leased again.
func (c *Cache) Lapsed(ctx context.Context) (_ context.Context, ended time.Time, err error) {
	reply, err := c.run(ctx, lapseScript)
	if err != nil {
		return ctx, ended, err
	}
	lease, _ := reply[0].(string)
	age, _ := reply[1].(int64)
	ended = time.Now().Add(-time.Duration(age-1) * time.Millisecond) // Redis' time was rounded down.
	// A snapshot or a lagging replica can be older than what has been shown.
	if _, err := strconv.ParseInt(lease, 10, 64); err != nil || ended.UnixNano() < c.trustedAt.Load() {
		return ctx, ended, ErrUncached
	}
	return context.WithValue(ctx, lapsedKey{}, lease), ended, nil
}
