package stream

import (
	"context"
	"maps"
	"slices"
	"time"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/viewcache"
)

const (
	// pollInterval is the least time between two reads of a topic from Kubernetes.
	pollInterval = time.Second
	// pollIntervalToOpen replaces pollInterval while a subscriber waits for its opening state.
	pollIntervalToOpen = 100 * time.Millisecond
	// pollCostFactor makes a large topic be read less often: the interval is at least so many times the last read.
	pollCostFactor = 4
	pollTimeout    = 10 * time.Second
)

// refresher is the one goroutine that fills a mirror: from Redis on each notice, or while Redis cannot be trusted,
// by polling Kubernetes.
type refresher struct {
	*mirror
	// polledAt is the end of the last read from Kubernetes, and pollTook how long the last good one took.
	polledAt time.Time
	pollTook time.Duration
}

func (r *refresher) run(ctx context.Context) {
	for ctx.Err() == nil {
		wait := r.refresh(ctx)
		select {
		case <-time.After(wait):
		case <-r.wake:
		case <-ctx.Done():
		}
	}
}

// backlog is what a mirror has to catch up on.
type backlog struct {
	trustedUntil time.Time
	// synced is true if only the dirty keys need to be read.
	synced     bool
	dirty      []string
	hasWaiting bool
}

// takeBacklog marks the mirror as synced before the read is made, so that a gap that is heard during the read is not
// overwritten afterwards.
func (r *refresher) takeBacklog() backlog {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	work := backlog{
		trustedUntil: r.feed.trustedUntil,
		synced:       r.synced,
		dirty:        slices.Collect(maps.Keys(r.dirty)),
		hasWaiting:   len(r.waiting) > 0,
	}
	r.synced = true
	clear(r.dirty)
	return work
}

func (r *refresher) markUnsynced() {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	r.synced = false
}

// refresh reads the topic if that is due, and returns how long to wait if no notice comes.
func (r *refresher) refresh(ctx context.Context) time.Duration {
	work := r.takeBacklog()
	if time.Now().Before(work.trustedUntil) {
		cacheAsOf := work.trustedUntil.Add(-viewcache.LeaseLength)
		// A cache that is older than the last read from Kubernetes would take the streams back in time.
		if !cacheAsOf.After(r.polledAt) {
			r.markUnsynced()
			return time.Until(work.trustedUntil)
		}
		result, err := r.readCache(ctx, work, cacheAsOf)
		if err == nil {
			r.apply(result)
			return time.Until(work.trustedUntil)
		}
	}
	r.markUnsynced()
	return r.pollIfDue(ctx, work)
}

func (r *refresher) readCache(ctx context.Context, work backlog, asOf time.Time) (result readResult, err error) {
	result = readResult{asOf: asOf, fromCache: true, wholeTopic: !work.synced || len(work.dirty) > query.KeysPerRead}
	if result.wholeTopic {
		result.entries, err = r.feed.reader.FromCache(ctx, r.topic)
	} else if len(work.dirty) > 0 {
		result.entries, err = r.feed.reader.Cache.Entries(ctx, r.topic.Collection, work.dirty)
	}
	return result, err
}

// pollIfDue reads the topic from Kubernetes, or else returns how long it is until that is due.
func (r *refresher) pollIfDue(ctx context.Context, work backlog) time.Duration {
	interval := pollInterval
	if work.hasWaiting {
		interval = pollIntervalToOpen
	}
	interval = max(interval, pollCostFactor*r.pollTook)
	if wait := time.Until(r.polledAt.Add(interval)); wait > 0 {
		return wait
	}
	result, err := r.readKubernetes(ctx)
	r.polledAt = time.Now()
	if err != nil {
		r.fail(err)
		return 0
	}
	r.pollTook = r.polledAt.Sub(result.asOf)
	r.apply(result)
	return 0
}

func (r *refresher) readKubernetes(ctx context.Context) (readResult, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	if err := r.feed.liveReads.Acquire(ctx, 1); err != nil {
		return readResult{}, err
	}
	defer r.feed.liveReads.Release(1)
	began := time.Now()
	entries, err := r.feed.reader.FromKubernetes(ctx, r.topic)
	return readResult{entries: entries, wholeTopic: true, asOf: began}, err
}
