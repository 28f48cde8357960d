package progress

import (
	"maps"
	"sync"
	"time"
)

const (
	// floorLife outlasts a lease: by then the cache has caught up, or is not trusted.
	floorLife = 2 * leaseLength
	// floorMemory is how much longer a floor is kept for stale reads, which use the cache all the same.
	floorMemory = time.Minute
)

// floors remembers the versions that this replica has shown from Kubernetes, so that it never
// follows one with an older view from the cache.
type floors struct {
	mu    sync.RWMutex
	byKey map[string]floor
	swept time.Time
}

type floor struct {
	version uint64
	// gone is true if the object was deleted at that version.
	gone  bool
	until time.Time
}

// admits reports whether the cache's entry, which has version 0 if there is none, is new enough.
func (f floor) admits(version uint64) bool {
	if f.gone {
		return version == 0 || version > f.version
	}
	return version >= f.version
}

func (f *floors) raise(key string, version uint64, gone bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if f.byKey == nil {
		f.byKey = map[string]floor{}
	}
	if now.Sub(f.swept) > floorLife {
		maps.DeleteFunc(f.byKey, func(_ string, old floor) bool { return now.Sub(old.until) > floorMemory })
		f.swept = now
	}
	// Showing the same version again must not prolong a floor, or reads could keep each other off the cache.
	if old := f.byKey[key]; version > old.version || (version == old.version && gone) {
		f.byKey[key] = floor{version: version, gone: gone, until: now.Add(floorLife)}
	}
}

func (f *floors) admit(key string, version uint64, expiredToo bool) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	floor := f.byKey[key]
	return (!expiredToo && time.Now().After(floor.until)) || floor.admits(version)
}

func (f *floors) inForce(wanted func(key string) bool, expiredToo bool) map[string]floor {
	f.mu.RLock()
	defer f.mu.RUnlock()
	now, found := time.Now(), map[string]floor{}
	for key, floor := range f.byKey {
		if (expiredToo || now.Before(floor.until)) && wanted(key) {
			found[key] = floor
		}
	}
	return found
}
