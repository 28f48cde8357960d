package sidecarset

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/wake"
)

// pendingLife is how long a write whose answer was lost is taken to have happened, and a refused one is not repeated.
const pendingLife = time.Minute

// pendingWrites holds each pod as the controller last wrote it, until the cache moves on from the version that was
// replaced. Until then the cache shows the pod as available, and its place in the budgets as free.
//
// Entries expire only between steps, and the controller wakes for each expiry. In a cache that expires entries by its
// own clock, one could vanish between the plan and the writes, and nothing would bring the next try.
type pendingWrites map[types.UID]pendingWrite

type pendingWrite struct {
	// pod still has the resourceVersion that the write replaced.
	pod       *corev1.Pod
	expiresAt time.Time
	// refusal says why the write was refused, if it was. The pod is then as it was before.
	refusal string
}

func (p pendingWrites) has(uid types.UID) bool {
	_, found := p[uid]
	return found
}

// latest returns a cached pod as it was last written. It forgets a write that the cache has caught up with.
func (p pendingWrites) latest(cached *corev1.Pod) *corev1.Pod {
	if entry, found := p[cached.UID]; found && entry.pod.ResourceVersion == cached.ResourceVersion {
		return entry.pod
	}
	delete(p, cached.UID)
	return cached
}

func (p pendingWrites) refusals() map[types.UID]string {
	refusals := map[types.UID]string{}
	for uid, entry := range p {
		if entry.refusal != "" {
			refusals[uid] = entry.refusal
		}
	}
	return refusals
}

func (p pendingWrites) expire(now time.Time) {
	maps.DeleteFunc(p, func(_ types.UID, entry pendingWrite) bool { return now.After(entry.expiresAt) })
}

func (p pendingWrites) nextExpiry() (at time.Time) {
	for _, entry := range p {
		at = wake.Earliest(at, entry.expiresAt)
	}
	return at
}
