package viewcache

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxSilence is how long a subscription may carry nothing before it is taken for dead. A writer renews its lease
// several times in that span.
const maxSilence = 3 * time.Second

const resubscribePause = 500 * time.Millisecond

// Notice tells of one write to the cache. It names what changed, and the reader fetches that.
type Notice struct {
	// Gap means that notices may have been lost before this one, so any entry may have changed.
	Gap bool
	// Changed has the keys of the objects whose own views changed.
	Changed map[Collection][]string
	// Lease is how much longer the cache may be trusted. It is 0 if this write did not renew that.
	Lease time.Duration
}

// Follow calls heard for every write until ctx ends, and subscribes again whenever Redis has been away.
func (c *Cache) Follow(ctx context.Context, heard func(Notice)) {
	for ctx.Err() == nil {
		c.follow(ctx, heard)
		select {
		case <-ctx.Done():
		case <-time.After(resubscribePause):
		}
	}
}

// follow serves one subscription, until that fails.
func (c *Cache) follow(ctx context.Context, heard func(Notice)) {
	subscription := c.redis.Subscribe(ctx, c.channel)
	defer func() { _ = subscription.Close() }()
	var last fence
	for ctx.Err() == nil {
		received, err := subscription.ReceiveTimeout(ctx, maxSilence)
		if err != nil {
			return
		}
		message, ok := received.(*redis.Message)
		if !ok {
			continue
		}
		notice, current, err := parseNotice(message.Payload)
		if err != nil {
			return
		}
		notice.Gap = current != last.next()
		last = current
		heard(notice)
	}
}

// parseNotice reads what writeScript publishes. The first line has the fence and the lease in milliseconds. Each
// other line is the field of an entry.
func parseNotice(payload string) (Notice, fence, error) {
	head, fields, _ := strings.Cut(payload, "\n")
	var at fence
	var leaseMillis int64
	if _, err := fmt.Sscan(head, &at.epoch, &at.sequence, &leaseMillis); err != nil {
		return Notice{}, fence{}, err
	}
	notice := Notice{
		Lease:   time.Duration(max(leaseMillis, 0)) * time.Millisecond,
		Changed: map[Collection][]string{},
	}
	for line := range strings.SplitSeq(fields, "\n") {
		if collection, key, ok := strings.Cut(line, " "); ok {
			notice.Changed[Collection(collection)] = append(notice.Changed[Collection(collection)], key)
		}
	}
	return notice, at, nil
}
