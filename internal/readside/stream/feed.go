// Package stream delivers the changes of views to subscribers.
//
// A replica keeps one mirror of each topic that has subscribers. A change therefore costs one read however many follow
// it, and none of them can hold up another.
package stream

import (
	"context"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/viewcache"
)

// maxLiveReads bounds the topics that are read from Kubernetes at once.
const maxLiveReads = 4

// Feed serves one replica's streams.
type Feed struct {
	reader    *query.TopicReader
	liveReads *semaphore.Weighted

	// mu guards what follows, and the shared fields of every mirror and subscription.
	mu      sync.Mutex
	mirrors map[query.Topic]*mirror
	// trustedUntil is the end of the cache's lease. The cache has all that was written one lease's length before it.
	trustedUntil time.Time
}

// NewFeed returns a feed that follows the reader's cache until ctx ends.
func NewFeed(ctx context.Context, reader *query.Reader) *Feed {
	f := &Feed{
		reader:    query.NewTopicReader(reader),
		liveReads: semaphore.NewWeighted(maxLiveReads),
		mirrors:   map[query.Topic]*mirror{},
	}
	if f.reader.Cache != nil {
		go f.reader.Cache.Follow(ctx, f.onNotice)
	}
	return f
}

// onNotice wakes the mirrors that a write to the cache concerns.
func (f *Feed) onNotice(notice viewcache.Notice) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if notice.Lease > 0 {
		f.trustedUntil = time.Now().Add(notice.Lease)
	}
	for collection, keys := range notice.Changed {
		for _, key := range keys {
			namespace, _, _ := strings.Cut(key, "/")
			f.markDirty(query.Topic{Collection: collection}, key)
			f.markDirty(query.Topic{Collection: collection, Namespace: namespace}, key)
		}
	}
	if !notice.Gap && notice.Lease == 0 {
		return
	}
	// After a gap every mirror must read its whole topic. A new lease may be what a mirror or a new subscriber awaits.
	for _, m := range f.mirrors {
		if notice.Gap {
			m.synced = false
		}
		if !m.synced || len(m.waiting) > 0 {
			signal(m.wake)
		}
	}
}

func (f *Feed) markDirty(topic query.Topic, key string) {
	if m := f.mirrors[topic]; m != nil && topic.Covers(key) {
		m.dirty[key] = true
		signal(m.wake)
	}
}

// Subscribe follows the topics' objects of one name, or with an empty one all, until Close. With fresh, the opening
// state is never older than the call, at the price of a wait for the next lease. Otherwise it is as new as a read
// would be.
func (f *Feed) Subscribe(topics []query.Topic, name string, fresh bool) *Subscription {
	s := &Subscription{
		feed:           f,
		topics:         topics,
		name:           name,
		fresh:          fresh,
		subscribedAt:   time.Now(),
		wake:           make(chan struct{}, 1),
		unopenedTopics: len(topics),
		pending:        map[entry.Name]*pendingUpdate{},
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, topic := range topics {
		m := f.mirrors[topic]
		if m == nil {
			m = startMirror(f, topic)
			f.mirrors[topic] = m
		}
		m.waiting[s] = f.reader.Marks(topic, s.wants)
		signal(m.wake)
	}
	return s
}

// unsubscribe also stops each mirror that nobody else follows.
func (f *Feed) unsubscribe(s *Subscription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, topic := range s.topics {
		m := f.mirrors[topic]
		if m == nil {
			continue
		}
		delete(m.waiting, s)
		delete(m.subscribers, s)
		if len(m.waiting) == 0 && len(m.subscribers) == 0 {
			m.stop()
			delete(f.mirrors, topic)
		}
	}
}

// signal wakes the goroutine that waits on a channel of capacity 1, and never blocks.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
