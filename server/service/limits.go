package service

import (
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

const (
	// maxBuckets bounds the token buckets. A subject whose bucket was dropped starts with a full one.
	maxBuckets = 10_000
	// burstSeconds is how many seconds' worth of requests may come at once.
	burstSeconds = 2
	// subjectsPerReplica is how many subjects can use all their streams at one replica.
	subjectsPerReplica = 4
)

// limits counts what each subject uses of this replica.
type limits struct {
	mu      sync.Mutex
	buckets *lru.Cache[string, *rate.Limiter]
	streams map[string]int
	// total is the sum of streams.
	total int
}

func newLimits() *limits {
	buckets, _ := lru.New[string, *rate.Limiter](maxBuckets) // It fails only for a size below 1.
	return &limits{buckets: buckets, streams: map[string]int{}}
}

// Admit counts one request against the caller's rate.
func (s *Service) Admit(ctx context.Context) error {
	caller, err := callerOf(ctx)
	if err != nil || s.RateLimit == 0 {
		return err
	}
	s.limits.mu.Lock()
	defer s.limits.mu.Unlock()
	bucket, known := s.limits.buckets.Get(caller.Subject)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(s.RateLimit), max(1, int(burstSeconds*s.RateLimit)))
		s.limits.buckets.Add(caller.Subject, bucket)
	}
	allowed := bucket.Allow()
	if !allowed {
		const format = "you have passed the rate limit of %g requests a second; " +
			"wait a moment, or use a stream instead of polling"
		return refuse(RateLimited, format, s.RateLimit)
	}
	return nil
}

// Hold takes one of the caller's streams until release is called. The context that it returns ends
// with an Error as its cause when the caller's token expires or is withdrawn, or the server stops.
func (s *Service) Hold(ctx context.Context) (held context.Context, release func(), err error) {
	caller, err := callerOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := s.limits.open(caller.Subject, s.MaxStreams); err != nil {
		return nil, nil, err
	}
	expired := refuse(Unauthenticated, "the token has expired; connect again with a new one")
	stopping := refuse(Unavailable, "the server is stopping; connect again")
	ctx, end := context.WithCancelCause(ctx)
	ctx, cancel := context.WithDeadlineCause(ctx, caller.Expires, expired)
	unregister := context.AfterFunc(s.running, func() { end(stopping) })
	unwatch := caller.OnWithdrawn(func(cause error) { end(refuse(Unauthenticated, "%s", cause)) })
	return ctx, sync.OnceFunc(func() {
		unwatch()
		unregister()
		cancel()
		end(nil)
		s.limits.close(caller.Subject)
	}), nil
}

func (l *limits) open(subject string, limit int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case limit > 0 && l.streams[subject] >= limit:
		return refuse(RateLimited, "you have reached the limit of %d open streams; close some", limit)
	case limit > 0 && l.total >= subjectsPerReplica*limit:
		return refuse(RateLimited, "this server has reached its limit of %d open streams; try again later", l.total)
	}
	l.streams[subject]++
	l.total++
	return nil
}

func (l *limits) close(subject string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	l.streams[subject]--
	if l.streams[subject] == 0 {
		delete(l.streams, subject)
	}
}
