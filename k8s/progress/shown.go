package progress

import (
	"maps"
	"math"
	"sync"
	"time"

	"tidegate.dev/tidegate/store"
)

// shown remembers how far this replica has shown rollouts to be, from Kubernetes. Pods move with no
// new version of the Rollout, so a floor alone would let the cache take a count back.
type shown struct {
	mu    sync.RWMutex
	byUID map[string]reach
	swept time.Time
}

type reach struct {
	score int64
	until time.Time
}

// scoreOf rises as a rollout goes on: new pods come, in a rollback they go, and then it ends.
func scoreOf(view *store.Rollout) int64 {
	pods := int64(view.UpdatedReplicas) + int64(view.UpdatedReadyReplicas)
	switch {
	case view.Phase.Ended():
		return math.MaxInt64
	case view.Phase == store.PhaseRollingBack:
		return math.MaxInt64 - 1 - pods
	}
	return pods
}

// note also takes a lower score, because pods do fail. So the cache always gets level again. But a
// read that began before the last was noted may only have been slow.
func (s *shown) note(view *store.Rollout, began time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if s.byUID == nil {
		s.byUID = map[string]reach{}
	}
	if now.Sub(s.swept) > floorLife {
		maps.DeleteFunc(s.byUID, func(_ string, old reach) bool { return now.Sub(old.until) > floorMemory })
		s.swept = now
	}
	if last, score := s.byUID[view.UID], scoreOf(view); score >= last.score || began.Add(floorLife).After(last.until) {
		s.byUID[view.UID] = reach{score, now.Add(floorLife)}
	}
}

func (r *Reader) isBehind(cached *store.Rollout) bool {
	r.shown.mu.RLock()
	defer r.shown.mu.RUnlock()
	last := r.shown.byUID[cached.UID]
	return scoreOf(cached) < last.score && (r.lapsed || time.Now().Before(last.until))
}
