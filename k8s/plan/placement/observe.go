package placement

import (
	"cmp"
	"strings"
	"sync"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Observe counts clusters as a rollout to the revision counts pods. Next is "" if that is not known.
func (f *Fleet) Observe(next string, seen *rollout.Observation) {
	reverted := f.Hold != nil && f.Hold.Reverted
	seen.Parked, seen.Reverting, seen.Restored = !reverted, reverted, reverted
	due := sync.OnceValue(func() map[string]bool { return f.clustersDue(next) })
	for i := range f.Bindings {
		b := &f.Bindings[i]
		if b.Spec.State == v1alpha1.BindingUnscheduled {
			continue
		}
		s, updated := StandingOf(b), next != "" && b.Spec.Revision == next
		if updated || (next != "" && b.Status.Sent.Revision == next) {
			seen.Restored = false
		}
		// A cluster that the rollout has not touched is not held against it.
		ready := s.Available || (!updated && (s.Proven || b.Spec.State == v1alpha1.BindingScheduled))
		seen.Size++
		seen.Updated += int32(rank(updated))
		seen.Outdated += int32(rank(!updated))
		seen.Ready += int32(rank(ready))
		seen.UpdatedReady += int32(rank(ready && updated))
		if s.Since.After(seen.LastChangeAt) {
			seen.LastChangeAt = s.Since
		}
		if !s.Available {
			trouble := rollout.Trouble{
				Pod:     b.Spec.Cluster,
				Updated: updated,
				Lapsed:  s.Reason == ReasonLapsed,
				Detail:  strings.TrimSuffix(s.Message, "."),
			}
			if s.Failed || s.Unreachable || trouble.Lapsed {
				trouble.Cause = s.Reason
			}
			trouble.Cause = cmp.Or(s.Cause, trouble.Cause)
			// An unreachable cluster is never given the revision, and yet its batch waits for it.
			trouble.Updated = updated || (s.Unreachable && due()[b.Spec.Cluster])
			seen.Troubles = append(seen.Troubles, trouble)
		}
	}
	seen.Current = f.Status.ObservedGeneration == f.Generation && f.Status.Clusters == seen.Size
}

// clustersDue returns the clusters that should have a revision by now.
func (f *Fleet) clustersDue(revision string) map[string]bool {
	d := f.newDecision()
	d.share()
	due := map[string]bool{}
	for _, s := range d.chosen {
		due[s.cluster.Name] = s.due.Revision == revision
	}
	return due
}

// Steer returns the hold that carries a rollout's action out. Batch is the current one, and size the number of clusters.
func (h Hold) Steer(action rollout.Action, batch *v1alpha1.BatchStatus, size int32) Hold {
	if action.Verb == rollout.Revert {
		h.Reverted = true
		return h
	}
	h.Replicas, h.Size = action.Replicas, size
	h.Whole = batch.Replicas.StrVal == "100%" && batch.State != v1alpha1.BatchPending && action.Verb != rollout.Withdraw
	// While a person decides, no further cluster changes, even if one that had the new images leaves.
	h.Frozen = action.Verb != rollout.Advance || batch.Gate == v1alpha1.GateApproval
	return h
}
