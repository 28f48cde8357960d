package placement

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

const (
	reasonAvailable   = "Available"
	reasonRolling     = "Rolling"
	reasonHeld        = "HeldByRollout"
	reasonFailed      = "BindingFailed"
	reasonTooFew      = "TooFewClusters"
	reasonWithdrawing = "Withdrawing"
	// ReasonInvalidSpec is for a spec that only kubectl could store. The bindings stay as they are.
	ReasonInvalidSpec = "InvalidSpec"
)

func (d *decision) summarise(faults field.ErrorList) {
	newest := d.Newest()
	status := v1alpha1.PlacementStatus{
		ObservedGeneration: d.Generation,
		Revision:           newest.Hash,
		Clusters:           int32(len(d.chosen)),
		Conditions:         slices.Clone(d.Placement.Status.Conditions),
	}
	for _, s := range d.chosen {
		status.AvailableClusters += int32(rank(s.Available))
		status.UpdatedClusters += int32(rank(s.Available && s.spec.Equal(newest.For(s.cluster))))
		status.FailedClusters += int32(rank(s.Failed))
		status.UnreachableClusters += int32(rank(s.Unreachable))
	}
	reason, message := d.explain(&status)
	if len(faults) > 0 && d.DeletionTimestamp == nil {
		reason, message = ReasonInvalidSpec, fmt.Sprintf(
			"No cluster is changed until the spec is mended: %.500s.",
			faults[0].Error(),
		)
	}
	stalled := reason == ReasonInvalidSpec || slices.ContainsFunc(d.chosen, func(s *seat) bool {
		return s.Failed && !s.stored.Status.Retriable && s.spec.Equal(s.stored.Spec.Assignment)
	})
	condition.Writer{
		Into:       &status.Conditions,
		Generation: d.Generation,
		Now:        d.Now,
	}.Summary(
		reason == reasonAvailable,
		stalled,
		reason,
		message,
	)
	d.Status = status
}

func (d *decision) explain(status *v1alpha1.PlacementStatus) (reason, message string) {
	all := slices.Concat(d.chosen, d.leaving)
	for _, s := range all {
		if why := d.Refused[s.cluster.Name]; why != "" {
			return reasonFailed, fmt.Sprintf("The binding of cluster %s cannot be written: %s.", s.cluster.Name, why)
		}
	}
	for _, s := range all {
		// A failure of the assignment that this step replaces says nothing about the new spec.
		if s.Failed && s.spec.Equal(s.stored.Spec.Assignment) && s.spec.ApplyStrategy == s.stored.Spec.ApplyStrategy {
			return reasonFailed, fmt.Sprintf("In cluster %s: %s", s.cluster.Name, s.Message)
		}
	}
	wanted, changing := *cmp.Or(d.Spec.NumberOfClusters, new(int32(1))), clustersOf(
		d.chosen,
		func(s *seat) bool { return !s.Available && !s.Unreachable },
	)
	switch unreachable := clustersOf(all, func(s *seat) bool { return s.Unreachable }); {
	case changing != "":
		return reasonRolling, "Waiting for " + changing + " to be available." + firstCause(d.chosen, false)
	case status.Clusters == 0 && wanted > 0 && d.DeletionTimestamp == nil:
		return reasonTooFew, fmt.Sprintf(
			"No cluster matches clusterSelector and admits namespace %s. Those in use keep their objects.",
			d.Namespace,
		)
	case unreachable != "":
		return ReasonUnreachable, "Waiting for " + unreachable + " to be reachable or unregistered." + firstCause(
			all,
			true,
		)
	case len(d.leaving) > 0 || d.DeletionTimestamp != nil:
		return reasonWithdrawing, "Removing the objects from " + cmp.Or(
			clustersOf(d.leaving, func(*seat) bool { return true }),
			"every cluster",
		) + "."
	case d.Hold != nil:
		return reasonHeld, "Rollout " + d.Annotations[v1alpha1.AnnotationHeldBy] + " says which clusters change."
	case status.Clusters < wanted:
		return reasonTooFew, fmt.Sprintf("Only %d of the %d clusters asked for match.", status.Clusters, wanted)
	}
	return reasonAvailable, "Every chosen cluster is available on the newest revision."
}

// firstCause quotes the first binding that knows why it is unreachable, or else why it is not ready.
func firstCause(seats []*seat, unreachable bool) string {
	for _, s := range seats {
		switch {
		case s.Cause == "" || unreachable != (s.Reason == ReasonUnreachable):
		case unreachable:
			return " " + s.Message
		default:
			return fmt.Sprintf(" In cluster %s: %s", s.cluster.Name, s.Message)
		}
	}
	return ""
}

func clustersOf(seats []*seat, wanted func(*seat) bool) string {
	var found names.Few
	for _, s := range seats {
		if wanted(s) {
			found = found.With(s.cluster.Name)
		}
	}
	return found.String()
}
