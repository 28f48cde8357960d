package drivers

import (
	"slices"
	"testing"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestTheDriversAreThoseOfTheTable(t *testing.T) {
	var names []string
	for _, d := range all {
		names = append(names, string(d.Kind()))
	}
	if !slices.Equal(names, kind.Names(nil)) {
		t.Fatalf("there are drivers for %v, and the table has %v", names, kind.Names(nil))
	}
}

// A rollout could be steered by someone else through a borrowed field that the guard lets change.
func TestTheGuardCoversWhatAWorkloadLends(t *testing.T) {
	// Changing it replaces no pod, and the hand-back leaves another's value alone.
	const unguarded = "revisionHistoryLimit"
	for _, k := range kind.All() {
		shared, isWorkload := WorkloadOf(v1alpha1.TargetKind(k.Name))
		if isWorkload != k.Workload {
			t.Errorf("the table and the driver disagree on whether %s is a workload", k.Name)
		}
		if !isWorkload {
			continue
		}
		for _, field := range append(shared.Type.Wrap(shared.Type.New()).BorrowedFields(), "template") {
			if field != unguarded && !slices.Contains(k.Guarded, field) {
				t.Errorf("spec.%s of a %s is not guarded", field, k.Name)
			}
		}
	}
}
