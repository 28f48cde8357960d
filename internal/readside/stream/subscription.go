package stream

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/query"
)

// Subscription holds at most one update for each object, so a slow subscriber skips to the latest.
type Subscription struct {
	feed         *Feed
	topics       []query.Topic
	name         string
	fresh        bool
	subscribedAt time.Time
	wake         chan struct{}

	// state is the XOR of the checksums of the views that the subscriber has. Only Next uses it.
	state uint64

	// The feed's mutex guards what follows. unopenedTopics counts those whose opening state is still to come.
	unopenedTopics int
	// opened is true once the subscriber has taken the opening state.
	opened  bool
	pending map[entry.Name]*pendingUpdate
	failure error
}

// pendingUpdate is an update that the subscriber has not taken yet.
type pendingUpdate struct {
	// delivered is what the subscriber has for the object now, or nil.
	delivered *Update
	next      *Update
}

// wants reports whether a key, which has the form namespace/name or namespace/name/more, has the subscribed name.
func (s *Subscription) wants(key string) bool {
	_, rest, _ := strings.Cut(key, "/")
	name, _, _ := strings.Cut(rest, "/")
	return s.name == "" || s.name == name
}

// push queues an update. Old is the one that it replaces in the mirror, or nil.
func (s *Subscription) push(old, update *Update) {
	if !s.wants(update.Key) {
		return
	}
	name := entry.Name{Collection: update.Collection, Key: update.Key}
	p := s.pending[name]
	if p == nil {
		p = &pendingUpdate{delivered: old}
		s.pending[name] = p
	}
	p.next = update
	// The subscriber is told nothing of an object that came and went between two calls of Next.
	if p.delivered == nil && update.Deleted {
		delete(s.pending, name)
	}
	signal(s.wake)
}

func (s *Subscription) fail(err error) {
	s.failure = err
	signal(s.wake)
}

// Next first returns the whole current state, even if that is empty. Later calls wait for changes.
func (s *Subscription) Next(ctx context.Context) ([]Event, error) {
	for ctx.Err() == nil {
		taken, err := s.takePending()
		if err != nil {
			return nil, err
		}
		if taken != nil {
			return s.deliver(taken), nil
		}
		select {
		case <-s.wake:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// takePending returns nil if there is nothing to deliver yet. An empty opening state is an empty map.
func (s *Subscription) takePending() (map[entry.Name]*pendingUpdate, error) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if s.failure != nil {
		return nil, s.failure
	}
	if s.unopenedTopics > 0 || (s.opened && len(s.pending) == 0) {
		return nil, nil
	}
	taken := s.pending
	s.pending = map[entry.Name]*pendingUpdate{}
	s.opened = true
	return taken, nil
}

// deliver turns updates into events, in order of collection and key, and moves the state along with them.
func (s *Subscription) deliver(taken map[entry.Name]*pendingUpdate) (events []Event) {
	byName := func(a, b entry.Name) int {
		return cmp.Or(cmp.Compare(a.Collection, b.Collection), strings.Compare(a.Key, b.Key))
	}
	for _, name := range slices.SortedFunc(maps.Keys(taken), byName) {
		p := taken[name]
		if p.delivered != nil {
			s.state ^= p.delivered.checksum
		}
		s.state ^= p.next.checksum
		events = append(events, Event{Update: p.next, State: s.state})
	}
	return events
}

// Close ends the subscription.
func (s *Subscription) Close() { s.feed.unsubscribe(s) }
