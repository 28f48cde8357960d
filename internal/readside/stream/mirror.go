package stream

import (
	"context"
	"maps"
	"time"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/internal/readside/watermark"
)

// maxOutOfDate is how long a mirror may fail to be refreshed before its streams are ended.
const maxOutOfDate = 5 * time.Second

// mirror is the latest state of a topic, with those who follow it.
type mirror struct {
	topic query.Topic
	feed  *Feed
	stop  context.CancelFunc
	wake  chan struct{}

	// The feed's mutex guards what follows.
	latest      map[string]*Update
	refreshedAt time.Time
	// dirty has the keys that have changed in the cache since they were read.
	dirty map[string]bool
	// synced means that the mirror equals the cache, apart from the dirty keys.
	synced bool
	// waiting has the subscriptions that wait for their opening state, each with the versions that it must show.
	waiting     map[*Subscription]watermark.Selection
	subscribers map[*Subscription]bool
}

func startMirror(feed *Feed, topic query.Topic) *mirror {
	ctx, stop := context.WithCancel(context.Background())
	m := &mirror{
		topic:       topic,
		feed:        feed,
		stop:        stop,
		wake:        make(chan struct{}, 1),
		latest:      map[string]*Update{},
		refreshedAt: time.Now(),
		dirty:       map[string]bool{},
		waiting:     map[*Subscription]watermark.Selection{},
		subscribers: map[*Subscription]bool{},
	}
	go (&refresher{mirror: m}).run(ctx)
	return m
}

// readResult is one read of a topic, or of some of its keys.
type readResult struct {
	// entries has one without JSON for a key that is gone.
	entries []viewcache.Entry
	// wholeTopic means that a key that is not among the entries is gone too.
	wholeTopic bool
	fromCache  bool
	// asOf is a time before which every write is included.
	asOf time.Time
}

// apply takes in a read, tells the subscribers what has changed, and opens the subscriptions that waited for it.
func (m *mirror) apply(result readResult) {
	m.feed.mu.Lock()
	defer m.feed.mu.Unlock()
	m.refreshedAt = time.Now()
	if result.wholeTopic {
		m.removeAllBut(result.entries)
	}
	for _, e := range result.entries {
		if e.JSON == "" {
			m.remove(e.Key)
		} else {
			m.set(e)
		}
	}
	for s, marks := range m.waiting {
		if m.isNewEnough(s, marks, result) {
			m.open(s)
		}
	}
}

func (m *mirror) removeAllBut(entries []viewcache.Entry) {
	gone := maps.Clone(m.latest)
	for _, e := range entries {
		delete(gone, e.Key)
	}
	for key := range gone {
		m.remove(key)
	}
}

func (m *mirror) remove(key string) {
	old := m.latest[key]
	if old == nil {
		return
	}
	delete(m.latest, key)
	m.broadcast(old, old.asDeleted())
}

func (m *mirror) set(e viewcache.Entry) {
	old := m.latest[e.Key]
	if old != nil && (e.JSON == old.JSON || e.Version < old.Version) {
		return
	}
	update := newUpdate(m.topic.Collection, e)
	m.latest[e.Key] = update
	m.broadcast(old, update)
}

func (m *mirror) broadcast(old, update *Update) {
	for s := range m.subscribers {
		s.push(old, update)
	}
}

// isNewEnough reports whether the mirror can be a subscription's opening state. A read from Kubernetes must have begun
// after the subscription did. The cache must have caught up with what this replica had written or shown by then.
func (m *mirror) isNewEnough(s *Subscription, marks watermark.Selection, last readResult) bool {
	readSinceSubscribing := last.asOf.After(s.subscribedAt)
	if !last.fromCache {
		return readSinceSubscribing
	}
	return (readSinceSubscribing || !s.fresh) && marks.Admits(m.versionOf)
}

// versionOf returns 0 for a key that the mirror lacks.
func (m *mirror) versionOf(key string) uint64 {
	if update := m.latest[key]; update != nil {
		return update.Version
	}
	return 0
}

// open gives a waiting subscription the whole topic.
func (m *mirror) open(s *Subscription) {
	delete(m.waiting, s)
	m.subscribers[s] = true
	for _, update := range m.latest {
		s.push(nil, update)
	}
	s.unopenedTopics--
	signal(s.wake)
}

// fail ends the waiting subscriptions after a failed read, and the open ones too once the mirror is out of date.
func (m *mirror) fail(err error) {
	m.feed.mu.Lock()
	defer m.feed.mu.Unlock()
	for s := range m.waiting {
		s.fail(err)
	}
	clear(m.waiting)
	if time.Since(m.refreshedAt) > maxOutOfDate {
		for s := range m.subscribers {
			s.fail(err)
		}
	}
}
