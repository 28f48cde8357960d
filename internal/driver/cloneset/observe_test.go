package cloneset

import (
	"testing"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// describe returns the snapshot of a parked CloneSet, whose status counts some pods of the template in place.
func describe(m mechanism, counted int32) *workload.Snapshot {
	set := object{&kruise.CloneSet{}}
	set.park()
	set.Status.Replicas = m.state.size
	set.Status.UpdatedReplicas = counted
	m.snapshot = &workload.Snapshot{Object: set, Hold: &workload.Hold{}}
	m.snapshot.Rollout = &v1alpha1.Rollout{}
	m.Describe()
	return m.snapshot
}

func TestACloneSetThatIsOlderThanItsPodsIsNotTakenForParked(t *testing.T) {
	m := mechanism{state: setOf(1, 0)}
	if stale, fresh := describe(m, 0).Seen.Parked, describe(m, 1).Seen.Parked; stale || !fresh {
		t.Errorf("parked is %t before it has counted the new pod, and %t after", stale, fresh)
	}
}

func TestAPodInItsGracePeriodIsNotRestored(t *testing.T) {
	for _, isInGrace := range []bool{true, false} {
		m := mechanism{state: setOf(0, 0, func(s *state) { s.reverted = true }), isInGrace: isInGrace}
		if got := describe(m, 10).Seen.Restored; got == isInGrace {
			t.Errorf("restored is %t, with a pod in grace = %t", got, isInGrace)
		}
	}
}
