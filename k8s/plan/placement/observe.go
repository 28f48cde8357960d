package placement

import (
	"cmp"
	"strings"
	"sync"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Observe counts clusters for a rollout, as other kinds of target count pods. Next is the hash of the rollout's
// revision, or "" if that is not known.
func (f *Fleet) Observe(next string, seen *rollout.Observation) {
	seen.Parked = !f.reverting()
	seen.Reverting = f.reverting()
	seen.Restored = f.reverting()
	due := sync.OnceValue(func() map[string]bool { return f.clustersDue(next) })
	for i := range f.Bindings {
		b := &f.Bindings[i]
		if b.Spec.State == v1alpha1.BindingUnscheduled {
			continue
		}
		health := HealthOf(b)
		updated := next != "" && b.Spec.Revision == next
		mayRunNext := next != "" && b.Status.Sent.Revision == next
		if updated || mayRunNext {
			seen.Restored = false
		}
		// A cluster that the rollout has not touched is not held against it.
		excused := !updated && (health.Proven || b.Spec.State == v1alpha1.BindingScheduled)
		ready := health.Available || excused
		seen.Size++
		seen.Updated += int32(oneIf(updated))
		seen.Outdated += int32(oneIf(!updated))
		seen.Ready += int32(oneIf(ready))
		seen.UpdatedReady += int32(oneIf(ready && updated))
		if health.Since.After(seen.LastChangeAt) {
			seen.LastChangeAt = health.Since
		}
		if !health.Available {
			trouble := troubleOf(b.Spec.Cluster, health)
			// An unreachable cluster is never given the revision, and yet its batch waits for it.
			trouble.Updated = updated || (health.Unreachable && due()[b.Spec.Cluster])
			seen.Troubles = append(seen.Troubles, trouble)
		}
	}
	seen.Current = f.Status.ObservedGeneration == f.Generation && f.Status.Clusters == seen.Size
}

// troubleOf describes a cluster that is not available. It has no cause while the cluster is merely starting.
func troubleOf(cluster string, health Health) rollout.Trouble {
	trouble := rollout.Trouble{
		Pod:    cluster,
		Lapsed: health.Reason == ReasonLapsed,
		Cause:  health.Cause,
		Detail: strings.TrimSuffix(health.Message, "."),
	}
	if health.Failed || health.Unreachable || trouble.Lapsed {
		trouble.Cause = cmp.Or(health.Cause, health.Reason)
	}
	return trouble
}

// clustersDue returns the clusters that should have a revision by now.
func (f *Fleet) clustersDue(revision string) map[string]bool {
	d := f.newDecision()
	d.setDesired()
	due := map[string]bool{}
	for _, c := range d.chosen {
		due[c.cluster.Name] = c.desired.Revision == revision
	}
	return due
}

// Steer returns the hold that carries a rollout's action out.
// Batch is the current one, and size the number of clusters.
func (h Hold) Steer(action rollout.Action, batch *v1alpha1.BatchStatus, size int32) Hold {
	if action.Verb == rollout.Revert {
		h.Reverted = true
		return h
	}
	h.Replicas, h.Size = action.Replicas, size
	started := batch.State != v1alpha1.BatchPending
	h.Whole = batch.Replicas.StrVal == "100%" && started && action.Verb != rollout.Withdraw
	// While a person decides, no further cluster changes, even if one that had the new images leaves.
	h.Frozen = action.Verb != rollout.Advance || batch.Gate == v1alpha1.GateApproval
	return h
}
