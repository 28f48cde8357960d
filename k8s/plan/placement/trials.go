package placement

import (
	"slices"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// trials is what the chosen clusters have shown about the revisions that they hold.
type trials struct {
	// unproven counts, by revision, the clusters that have it and have not been available on it yet.
	unproven map[string]int
	// proven has the assignments that have been available somewhere.
	proven []v1alpha1.Assignment
}

func trialsOf(chosen []*candidate) trials {
	t := trials{unproven: map[string]int{}}
	for _, c := range chosen {
		// A member's own refusal says nothing about the revision.
		memberRefuses := c.Reason == ReasonConflict || c.Reason == ReasonApplyFailed
		switch {
		case c.Proven:
			t.proven = append(t.proven, c.spec.Assignment)
		case c.stored != nil && !memberRefuses:
			// The stored spec counts, since taking an assignment back may yet lose its race with the apply.
			t.unproven[c.stored.Spec.Revision]++
		}
	}
	return t
}

// inDoubt is true for an assignment that has been available nowhere, and whose revision has used the budget up.
func (t trials) inDoubt(assignment v1alpha1.Assignment, budget int) bool {
	return t.unproven[assignment.Revision] >= budget && !slices.ContainsFunc(t.proven, assignment.Equal)
}
