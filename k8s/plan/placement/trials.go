package placement

import (
	"slices"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// trials is what the chosen clusters have shown about the revisions that they hold.
type trials struct {
	// open counts, by revision, those that have not been available on it yet. A member's own refusal says nothing about it.
	open   map[string]int
	passed []v1alpha1.Assignment
}

func trialsOf(chosen []*seat) trials {
	t := trials{open: map[string]int{}}
	for _, s := range chosen {
		if s.Proven {
			t.passed = append(t.passed, s.spec.Assignment)
		} else if s.stored != nil && s.Reason != ReasonConflict && s.Reason != ReasonApplyFailed {
			t.open[s.stored.Spec.Revision]++ // A take-back may yet lose its race with the apply.
		}
	}
	return t
}

// inDoubt is true for an assignment that has been available nowhere, and whose revision has used the budget up.
func (t trials) inDoubt(assignment v1alpha1.Assignment, budget int) bool {
	return t.open[assignment.Revision] >= budget && !slices.ContainsFunc(t.passed, assignment.Equal)
}
