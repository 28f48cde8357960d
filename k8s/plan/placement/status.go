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

// summarise sets the step's status. Faults are those of the spec.
func (d *decision) summarise(faults field.ErrorList) {
	newest := d.Newest()
	status := v1alpha1.PlacementStatus{
		ObservedGeneration: d.Generation,
		Revision:           newest.Hash,
		Clusters:           int32(len(d.chosen)),
		Conditions:         slices.Clone(d.Placement.Status.Conditions),
	}
	for _, c := range d.chosen {
		status.AvailableClusters += int32(oneIf(c.Available))
		status.UpdatedClusters += int32(oneIf(c.Available && c.spec.Equal(newest.For(c.cluster))))
		status.FailedClusters += int32(oneIf(c.Failed))
		status.UnreachableClusters += int32(oneIf(c.Unreachable))
	}
	reason, message := d.explain(faults)
	stalled := reason == ReasonInvalidSpec || slices.ContainsFunc(d.chosen, func(c *candidate) bool {
		return c.Failed && !c.stored.Status.Retriable && c.keepsAssignment()
	})
	conditions := condition.Writer{Into: &status.Conditions, Generation: d.Generation, Now: d.Now}
	conditions.Summary(reason == reasonAvailable, stalled, reason, message)
	d.Status = status
}

// explain names the most pressing thing that keeps the placement from being available.
func (d *decision) explain(faults field.ErrorList) (reason, message string) {
	deleted := d.DeletionTimestamp != nil
	if len(faults) > 0 && !deleted {
		const format = "No cluster is changed until the spec is mended: %.500s."
		return ReasonInvalidSpec, fmt.Sprintf(format, faults[0].Error())
	}
	all := slices.Concat(d.chosen, d.leaving)
	if failure := d.firstFailure(all); failure != "" {
		return reasonFailed, failure
	}

	wanted := int(*cmp.Or(d.Spec.NumberOfClusters, new(int32(1))))
	changing := clusterNames(d.chosen, func(c *candidate) bool { return !c.Available && !c.Unreachable })
	unreachable := clusterNames(all, func(c *candidate) bool { return c.Unreachable })
	switch {
	case changing != "":
		return reasonRolling, "Waiting for " + changing + " to be available." + whyUnready(d.chosen)
	case len(d.chosen) == 0 && wanted > 0 && !deleted:
		const format = "No cluster matches clusterSelector and admits namespace %s. Those in use keep their objects."
		return reasonTooFew, fmt.Sprintf(format, d.Namespace)
	case unreachable != "":
		message = "Waiting for " + unreachable + " to be reachable or unregistered."
		return ReasonUnreachable, message + whyUnreachable(all)
	case len(d.leaving) > 0 || deleted:
		leaving := clusterNames(d.leaving, func(*candidate) bool { return true })
		return reasonWithdrawing, "Removing the objects from " + cmp.Or(leaving, "every cluster") + "."
	case d.Hold != nil:
		return reasonHeld, "Rollout " + d.Annotations[v1alpha1.AnnotationHeldBy] + " says which clusters change."
	case len(d.chosen) < wanted:
		return reasonTooFew, fmt.Sprintf("Only %d of the %d clusters asked for match.", len(d.chosen), wanted)
	}
	return reasonAvailable, "Every chosen cluster is available on the newest revision."
}

// firstFailure describes the first binding that cannot be written, or else the first that has failed.
func (d *decision) firstFailure(candidates []*candidate) string {
	for _, c := range candidates {
		if why := d.Refused[c.cluster.Name]; why != "" {
			return fmt.Sprintf("The binding of cluster %s cannot be written: %s.", c.cluster.Name, why)
		}
	}
	for _, c := range candidates {
		// A failure of the assignment that this step replaces says nothing about the new spec.
		if c.Failed && c.keepsAssignment() && c.spec.ApplyStrategy == c.stored.Spec.ApplyStrategy {
			return fmt.Sprintf("In cluster %s: %s", c.cluster.Name, c.Message)
		}
	}
	return ""
}

// whyUnready quotes, after a space, the first binding that knows why it is not ready.
func whyUnready(candidates []*candidate) string {
	for _, c := range candidates {
		if c.Cause != "" && c.Reason != ReasonUnreachable {
			return fmt.Sprintf(" In cluster %s: %s", c.cluster.Name, c.Message)
		}
	}
	return ""
}

// whyUnreachable quotes, after a space, the first binding that knows why its cluster is unreachable.
func whyUnreachable(candidates []*candidate) string {
	for _, c := range candidates {
		if c.Cause != "" && c.Reason == ReasonUnreachable {
			return " " + c.Message
		}
	}
	return ""
}

// clusterNames words the clusters that match, for a message. It is empty if none does.
func clusterNames(candidates []*candidate, match func(*candidate) bool) string {
	var found names.Few
	for _, c := range candidates {
		if match(c) {
			found = found.With(c.cluster.Name)
		}
	}
	return found.String()
}
