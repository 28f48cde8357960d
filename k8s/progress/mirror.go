package progress

import (
	"context"
	"maps"
	"slices"
	"time"

	"tidegate.dev/tidegate/store"
)

const (
	// livePause is the time between two reads from Kubernetes, and livePauseToOpen the same while a stream waits to open.
	livePause       = time.Second
	livePauseToOpen = 100 * time.Millisecond
	liveTimeout     = 10 * time.Second
	// patience is how long a mirror may be out of date before its streams are ended.
	patience    = 5 * time.Second
	keysPerRead = 500
)

// mirror is the latest state of a topic. One goroutine fills it: from Redis on each notice, or
// while that cannot be trusted, from Kubernetes at intervals.
type mirror struct {
	Topic
	feed *Feed
	stop context.CancelFunc
	wake chan struct{}

	updates map[string]*Update
	dirty   map[string]bool
	// inStep means that the mirror equals the cache, apart from the dirty keys.
	inStep bool
	// joining holds those that wait for their opening state, each with the versions that it must show.
	joining map[*Subscription]map[string]floor
	open    map[*Subscription]bool

	// Only the goroutine uses these. liveAt is the end of the last read from Kubernetes.
	liveAt, goodAt time.Time
	liveTook       time.Duration
}

func startMirror(feed *Feed, topic Topic) *mirror {
	ctx, stop := context.WithCancel(context.Background())
	m := &mirror{
		Topic:   topic,
		feed:    feed,
		stop:    stop,
		wake:    make(chan struct{}, 1),
		goodAt:  time.Now(),
		updates: map[string]*Update{},
		dirty:   map[string]bool{},
		joining: map[*Subscription]map[string]floor{},
		open:    map[*Subscription]bool{},
	}
	go func() {
		for ctx.Err() == nil {
			select {
			case <-time.After(m.refresh(ctx)):
			case <-m.wake:
			case <-ctx.Done():
			}
		}
	}()
	return m
}

// refresh makes at most one read, and returns how long the result holds if no notice comes.
func (m *mirror) refresh(ctx context.Context) time.Duration {
	m.feed.mu.Lock()
	until, inStep, dirty, pause := m.feed.trustedUntil, m.inStep, slices.Collect(maps.Keys(m.dirty)), livePause
	if len(m.joining) > 0 {
		pause = livePauseToOpen
	}
	// A gap that is heard during the read takes inStep back.
	m.inStep = true
	clear(m.dirty)
	m.feed.mu.Unlock()

	asOf, trusted := until.Add(-leaseLength), time.Now().Before(until)
	// A cache that is older than the last read from Kubernetes would take the streams back in time.
	behind := trusted && !asOf.After(m.liveAt)
	if trusted && !behind && m.fromCache(ctx, inStep, dirty, asOf) {
		return time.Until(until)
	}
	m.feed.mu.Lock()
	m.inStep = false
	m.feed.mu.Unlock()
	if behind {
		return time.Until(until)
	}
	// A large topic is read less often.
	if wait := time.Until(m.liveAt.Add(max(pause, 4*m.liveTook))); wait > 0 {
		return wait
	}
	m.fromKubernetes(ctx)
	return 0
}

func (m *mirror) fromCache(ctx context.Context, inStep bool, dirty []string, asOf time.Time) bool {
	var entries []store.Entry
	var err error
	whole := !inStep || len(dirty) > keysPerRead
	if whole {
		entries, err = m.feed.reader.cachedTopic(ctx, m.Topic)
	} else if len(dirty) > 0 {
		entries, err = m.feed.reader.cache.Entries(ctx, m.Collection, dirty)
	}
	if err == nil {
		m.apply(entries, whole, asOf, true)
	}
	return err == nil
}

func (m *mirror) fromKubernetes(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	began := time.Now()
	var entries []store.Entry
	var err error
	select {
	case m.feed.liveSlots <- struct{}{}:
		began = time.Now()
		entries, err = m.feed.live.liveTopic(ctx, m.Topic)
		<-m.feed.liveSlots
	case <-ctx.Done():
		err = ctx.Err()
	}
	if m.liveAt = time.Now(); err == nil {
		m.liveTook = m.liveAt.Sub(began)
		m.apply(entries, true, began, false)
		return
	}
	m.feed.mu.Lock()
	defer m.feed.mu.Unlock()
	for s := range m.joining {
		s.fail(err)
		delete(m.joining, s)
	}
	if time.Since(m.goodAt) > patience {
		for s := range m.open {
			s.fail(err)
		}
	}
}

// apply takes in what was read. If that is the whole topic, what it lacks is gone.
func (m *mirror) apply(entries []store.Entry, whole bool, asOf time.Time, cached bool) {
	m.feed.mu.Lock()
	defer m.feed.mu.Unlock()
	m.goodAt = time.Now()
	if whole {
		gone := maps.Clone(m.updates)
		for _, entry := range entries {
			delete(gone, entry.Key)
		}
		for key := range gone {
			entries = append(entries, store.Entry{Key: key})
		}
	}
	for _, entry := range entries {
		m.take(entry)
	}
	for s, floors := range m.joining {
		ready := asOf.After(s.since)
		if cached {
			ready = (ready || !s.fresh) && m.admits(floors)
		}
		if ready {
			delete(m.joining, s)
			m.open[s] = true
			for _, update := range m.updates {
				s.push(nil, update)
			}
			s.unopened--
			signal(s.wake)
		}
	}
}

func (m *mirror) take(entry store.Entry) {
	var update *Update
	old := m.updates[entry.Key]
	switch {
	case entry.JSON == "" && old == nil:
		return
	case entry.JSON == "":
		update = old.deleted()
		delete(m.updates, entry.Key)
	case old != nil && (entry.JSON == old.JSON || entry.Version < old.Version):
		return
	default:
		update = newUpdate(m.Collection, entry)
		m.updates[entry.Key] = update
	}
	for s := range m.open {
		s.push(old, update)
	}
}

// admits reports whether the mirror has caught up with what this replica has already shown or written.
func (m *mirror) admits(floors map[string]floor) bool {
	for key, floor := range floors {
		var version uint64
		if update := m.updates[key]; update != nil {
			version = update.Version
		}
		if time.Now().Before(floor.until) && !floor.admits(version) {
			return false
		}
	}
	return true
}
