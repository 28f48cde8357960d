// Package group translates between a RolloutGroup and Rollouts: the members' real ones, and one that stands in for the
// whole group. It does no I/O.
package group

import (
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// AsRollout returns a Rollout that stands in for a group, and is never stored. A group's commands, gates, checks,
// rules, history and notifications are worked out on it, by the code that serves every rollout.
//
// Its target is the group itself. It shares memory with the group, so only whole fields may be replaced in it.
func AsRollout(g *v1alpha1.RolloutGroup) *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{ObjectMeta: *g.ObjectMeta.DeepCopy(), Status: g.Status.RolloutStatus}
	r.Spec = v1alpha1.RolloutSpec{
		Target:                  Target(g.Name),
		UndoOf:                  g.Spec.UndoOf,
		Reason:                  g.Spec.Reason,
		Labels:                  g.Spec.Labels,
		Override:                g.Spec.Override,
		Verified:                g.Spec.Verified,
		Batches:                 Batches(g.Spec.Batches),
		ProgressDeadlineSeconds: g.Spec.ProgressDeadlineSeconds,
		OnFailure:               g.Spec.OnFailure,
		Commands:                g.Spec.Commands,
	}
	if g.Status.StartedAt != nil {
		r.Status.Claim = &v1alpha1.Claim{} // It only says that every target has been taken.
	}
	return r
}

// Target is that of a group's stand-in.
func Target(name string) v1alpha1.Target {
	return v1alpha1.Target{Kind: v1alpha1.KindRolloutGroup, Name: name}
}

// IsStandIn reports whether a rollout has come from AsRollout.
func IsStandIn(r *v1alpha1.Rollout) bool { return r.Spec.Target.Kind == v1alpha1.KindRolloutGroup }

// CopyRequests gives a group what has been asked of its stand-in: commands, and the signatures of a create, a resize
// or a deletion. It leaves the batches alone.
func CopyRequests(standIn *v1alpha1.Rollout, g *v1alpha1.RolloutGroup) {
	g.Annotations = standIn.Annotations
	g.Spec.Reason = standIn.Spec.Reason
	g.Spec.Labels = standIn.Spec.Labels
	g.Spec.Override = standIn.Spec.Override
	g.Spec.Commands = standIn.Spec.Commands
	g.Spec.Verified = standIn.Spec.Verified
}

// Batches returns a group's plan as its stand-in has it, with each batch's members in its replicas.
func Batches(plan []v1alpha1.GroupBatch) []v1alpha1.Batch {
	batches := make([]v1alpha1.Batch, len(plan))
	for i, b := range plan {
		batches[i] = v1alpha1.Batch{
			Replicas:     v1alpha1.EncodeShares(b.Members),
			NodeSelector: b.NodeSelector,
			Pause:        b.Pause,
			BakeSeconds:  b.BakeSeconds,
			Checks:       b.Checks,
		}
	}
	return batches
}
