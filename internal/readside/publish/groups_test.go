package publish

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/store"
)

func TestAGroupIsRebuiltForItsPodsOnlyWhenTheLeaseIsRenewed(t *testing.T) {
	m := newMembers()
	recordAll := func(phase store.Phase, updated int32) {
		for i := range 50 {
			m.record(&store.Rollout{Name: fmt.Sprint(i), Group: "release", Phase: phase, UpdatedReplicas: updated})
		}
	}
	wantDue := func(after string, renewsLease bool, want int) {
		t.Helper()
		if due := m.takeDue(renewsLease); len(due) != want {
			t.Errorf("after %s, %v are due, want %d", after, due, want)
		}
	}
	recordAll(store.PhaseRolling, 0)
	wantDue("new members", false, 1)
	for updated := range int32(10) {
		recordAll(store.PhaseRolling, updated+1)
		wantDue("new counts", false, 0)
	}
	wantDue("a renewal", true, 1)
	wantDue("a renewal with no news", true, 0)
	m.forget(types.NamespacedName{Name: "0"})
	wantDue("a member's deletion", false, 1)
	recordAll(store.PhaseSucceeded, 10)
	wantDue("a new phase", false, 1)
	m.record(&store.Rollout{Name: "alone", Phase: store.PhaseRolling})
	wantDue("a rollout of no group", true, 0)
	if len(m.live) > 0 {
		t.Errorf("%d views are kept, although no member is live", len(m.live))
	}
}
