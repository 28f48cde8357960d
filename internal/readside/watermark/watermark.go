// Package watermark keeps one replica's answers from going back in time.
//
// A replica answers from Kubernetes after a write, or while Redis is away, and Redis may be up to a lease behind that.
// So the replica records a mark for what it has answered, and does not use a cached view that is below the mark.
package watermark

import (
	"math"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"tidegate.dev/tidegate/internal/readside/viewcache"
)

const (
	// lifetime is how long a mark applies. It outlasts a lease: by then the cache has caught up, or is not trusted.
	lifetime = 2 * viewcache.LeaseLength
	// Retention is the least time for which a mark is kept after it has expired, for stale reads.
	Retention = time.Minute
)

// Scope says which marks apply to a read.
type Scope int

const (
	// Unexpired is for a read of a cache that has a lease.
	Unexpired Scope = iota
	// IncludingExpired is for a stale read. Its cache has no lease, so it may never have caught up.
	IncludingExpired
)

// record is a mark as it is kept. It is never changed, only replaced.
type record[V any] struct {
	key     string
	value   V
	expires time.Time
}

// appliesTo is false for a nil record, which stands for a key without a mark.
func (r *record[V]) appliesTo(scope Scope) bool {
	return r != nil && (scope == IncludingExpired || time.Now().Before(r.expires))
}

// records holds marks in the order in which they were set.
//
// Old marks are dropped only when a new one is set, and not by a timer as in a cache with a time to live. While
// Kubernetes is down none is set, and stale reads need the marks for as long as the outage lasts.
type records[V any] struct {
	// writing makes one step of reading a mark and replacing it. Readers do not take it.
	writing sync.Mutex
	byKey   *lru.Cache[string, *record[V]]
}

func newRecords[V any]() *records[V] {
	byKey, _ := lru.New[string, *record[V]](math.MaxInt) // It fails only for a size below 1.
	return &records[V]{byKey: byKey}
}

// get returns nil if the key has no mark. It takes only a read lock, and leaves the order as it is.
func (r *records[V]) get(key string) *record[V] {
	found, _ := r.byKey.Peek(key)
	return found
}

// setIf sets a mark if replaces agrees. That gets the present mark, or a zero one.
func (r *records[V]) setIf(key string, value V, replaces func(old record[V]) bool) {
	r.writing.Lock()
	defer r.writing.Unlock()
	now := time.Now()
	r.dropExpiredBefore(now.Add(-Retention))
	var old record[V]
	if found := r.get(key); found != nil {
		old = *found
	}
	if replaces(old) {
		r.byKey.Add(key, &record[V]{key: key, value: value, expires: now.Add(lifetime)})
	}
}

func (r *records[V]) dropExpiredBefore(limit time.Time) {
	for {
		_, oldest, found := r.byKey.GetOldest()
		if !found || !oldest.expires.Before(limit) {
			return
		}
		r.byKey.RemoveOldest()
	}
}
