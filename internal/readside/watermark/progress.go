package watermark

import (
	"math"
	"time"

	"tidegate.dev/tidegate/store"
)

// Progress holds how far rollouts had got when a replica read them from Kubernetes, by UID. Pods change with no new
// version of the Rollout, so Versions alone would let the cache take a count back.
type Progress struct{ marks *records[int64] }

// NewProgress returns an empty Progress.
func NewProgress() *Progress { return &Progress{marks: newRecords[int64]()} }

// score rises as a rollout goes on: new pods come, in a rollback they go, and then it ends.
func score(r *store.Rollout) int64 {
	pods := int64(r.UpdatedReplicas) + int64(r.UpdatedReadyReplicas)
	switch {
	case r.Phase.Ended():
		return math.MaxInt64
	case r.Phase == store.PhaseRollingBack:
		return math.MaxInt64 - 1 - pods
	}
	return pods
}

// Record sets a rollout's mark from a read that began at the given time.
//
// The mark may also fall, because pods do fail, and the cache would otherwise stay below it. It falls only for a read
// that began after the mark was set: one that began earlier may just have been slow.
func (p *Progress) Record(r *store.Rollout, began time.Time) {
	reached := score(r)
	p.marks.setIf(r.UID, reached, func(old record[int64]) bool {
		setAt := old.expires.Add(-lifetime)
		return reached >= old.value || began.After(setAt)
	})
}

// Admits reports whether a cached view has got at least as far as the rollout's mark.
func (p *Progress) Admits(cached *store.Rollout, scope Scope) bool {
	mark := p.marks.get(cached.UID)
	return mark == nil || score(cached) >= mark.value || !mark.appliesTo(scope)
}
