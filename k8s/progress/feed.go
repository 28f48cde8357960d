package progress

import (
	"context"
	"strings"
	"sync"
	"time"

	"tidegate.dev/tidegate/store"
)

// liveTopics bounds the topics that read from Kubernetes at once.
const liveTopics = 4

// Topic is one collection's objects in a namespace, or with an empty one in all.
type Topic struct {
	Collection store.Collection
	Namespace  string
}

// covers takes a tenant's share of a platform-wide set, whose key goes on after its name, only for that tenant.
func (t Topic) covers(key string) bool {
	if t.Namespace == "" {
		return t.Collection != store.SidecarSets || strings.Count(key, "/") == 1
	}
	return strings.HasPrefix(key, t.Namespace+"/")
}

// Feed serves one replica's streams. It keeps a mirror of each topic that has subscribers, so a
// change costs one read however many follow it, and none of them can hold up another.
type Feed struct {
	reader *Reader
	// live never asks Redis.
	live      *Reader
	liveSlots chan struct{}

	// mu guards what follows, and every mirror and subscription.
	mu      sync.Mutex
	mirrors map[Topic]*mirror
	// trustedUntil is the end of the cache's lease. The cache has all that was written a leaseLength before.
	trustedUntil time.Time
}

// NewFeed returns a feed that follows the reader's cache until ctx ends.
func NewFeed(ctx context.Context, reader *Reader) *Feed {
	f := &Feed{
		reader:    reader,
		live:      &Reader{kube: reader.kube},
		liveSlots: make(chan struct{}, liveTopics),
		mirrors:   map[Topic]*mirror{},
	}
	if reader.cache != nil {
		go reader.cache.Follow(ctx, f.heard)
	}
	return f
}

func (f *Feed) heard(notice store.Notice) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if notice.Lease > 0 {
		f.trustedUntil = time.Now().Add(notice.Lease)
	}
	for collection, keys := range notice.Changed {
		for _, key := range keys {
			namespace, _, _ := strings.Cut(key, "/")
			for _, topic := range []Topic{{collection, ""}, {collection, namespace}} {
				if m := f.mirrors[topic]; m != nil && topic.covers(key) {
					m.dirty[key] = true
					signal(m.wake)
				}
			}
		}
	}
	if !notice.Gap && notice.Lease == 0 {
		return
	}
	for _, m := range f.mirrors {
		if m.inStep = m.inStep && !notice.Gap; !m.inStep || len(m.joining) > 0 {
			signal(m.wake)
		}
	}
}

// Subscribe follows the topics' objects of one name, or with an empty one all, until Close. With fresh, the opening state is never older than the
// call, at the price of a wait for the next lease. Otherwise it is as new as a read would be.
func (f *Feed) Subscribe(topics []Topic, name string, fresh bool) *Subscription {
	s := &Subscription{
		feed:     f,
		topics:   topics,
		name:     name,
		fresh:    fresh,
		since:    time.Now(),
		unopened: len(topics),
		pending:  map[entryName]*pending{},
		wake:     make(chan struct{}, 1),
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, topic := range topics {
		m := f.mirrors[topic]
		if m == nil {
			m = startMirror(f, topic)
			f.mirrors[topic] = m
		}
		m.joining[s] = f.reader.floors[topic.Collection].inForce(
			func(key string) bool { return topic.covers(key) && s.wants(key) },
			false,
		)
		signal(m.wake)
	}
	return s
}

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
