package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// feedSilence is how long a subscription may carry nothing before it is taken for dead. A writer
// renews its lease several times in that span.
const feedSilence = 3 * time.Second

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
		case <-time.After(rest / 2):
		}
	}
}

func (c *Cache) follow(ctx context.Context, heard func(Notice)) {
	subscription := c.redis.Subscribe(ctx, c.channel)
	defer func() { _ = subscription.Close() }()
	var epoch string
	var sequence uint64
	for ctx.Err() == nil {
		received, err := subscription.ReceiveTimeout(ctx, feedSilence)
		if err != nil {
			return
		}
		message, ok := received.(*redis.Message)
		if !ok {
			continue
		}
		// The first line is the fence and the lease in milliseconds. Each other is an entry's field.
		head, fields, _ := strings.Cut(message.Payload, "\n")
		lastEpoch, last := epoch, sequence
		var lease int64
		if _, err := fmt.Sscan(head, &epoch, &sequence, &lease); err != nil {
			return
		}
		notice := Notice{
			Gap:     epoch != lastEpoch || sequence != last+1,
			Lease:   time.Duration(max(lease, 0)) * time.Millisecond,
			Changed: map[Collection][]string{},
		}
		for line := range strings.SplitSeq(fields, "\n") {
			if collection, key, ok := strings.Cut(line, " "); ok {
				notice.Changed[Collection(collection)] = append(notice.Changed[Collection(collection)], key)
			}
		}
		heard(notice)
	}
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
