package view

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Group shows a group with its members' present counts, and with the commands and resizes that the controller has yet
// to record. Rollouts has the views of those of its members' Rollouts that exist, by name.
func Group(g *v1alpha1.RolloutGroup, rollouts map[string]*store.Rollout, now time.Time) *store.RolloutGroup {
	whole := Rollout(group.AsRollout(g), nil, now)
	view := &store.RolloutGroup{
		Namespace:               whole.Namespace,
		Name:                    whole.Name,
		UID:                     whole.UID,
		ResourceVersion:         whole.ResourceVersion,
		Generation:              whole.Generation,
		CreationReason:          whole.CreationReason,
		Labels:                  whole.Labels,
		Rules:                   whole.Rules,
		Freeze:                  whole.Freeze,
		UndoOf:                  whole.UndoOf,
		ProgressDeadlineSeconds: whole.ProgressDeadlineSeconds,
		OnFailure:               whole.OnFailure,
		Phase:                   whole.Phase,
		Reason:                  whole.Reason,
		Message:                 whole.Message,
		Cause:                   whole.Cause,
		Remarks:                 whole.Remarks,
		CurrentBatch:            whole.CurrentBatch,
		ObservedSpecHash:        whole.ObservedSpecHash,
		Promoted:                whole.Promoted,
		ReadyReplicas:           new(int32(0)),
		Failing:                 []store.FailingPod{},
		Blocked:                 whole.Blocked,
		Batches:                 []store.GroupBatch{},
		History:                 whole.History,
		Conditions:              whole.Conditions,
		CreatedAt:               whole.CreatedAt,
		StartedAt:               whole.StartedAt,
		FinishedAt:              whole.FinishedAt,
	}
	for i := range g.Spec.Members {
		r := rollouts[group.MemberName(g, g.Spec.Members[i].Name)]
		if r == nil {
			r = absentMember(g, i, now)
		}
		view.Members = append(view.Members, member(g, i, r))
		addCounts(view, r)
	}
	for i := range whole.Batches {
		view.Batches = append(view.Batches, groupBatch(&g.Spec.Batches[i], &whole.Batches[i]))
	}
	if whole.ObservedSpecHash != g.Status.ObservedSpecHash {
		previewTargets(view, g)
	}
	return view
}

// absentMember stands in for a member's Rollout that has not been made.
func absentMember(g *v1alpha1.RolloutGroup, index int, now time.Time) *store.Rollout {
	r := Rollout(group.MemberRollout(g, index), nil, now)
	if g.Status.Phase.Ended() {
		r.Phase = store.Phase(g.Status.Phase)
		r.Reason = g.Status.Reason
	}
	return r
}

func member(g *v1alpha1.RolloutGroup, index int, r *store.Rollout) store.GroupMember {
	view := store.GroupMember{
		Name:                 g.Spec.Members[index].Name,
		Changes:              r.Changes,
		Target:               r.Target,
		Images:               r.Images,
		PreviousImages:       r.PreviousImages,
		HasPatch:             r.HasPatch,
		UndoOf:               r.UndoOf,
		ToRevision:           r.ToRevision,
		ImagesOnly:           r.ImagesOnly,
		Restart:              r.Restart,
		MaxSurge:             r.MaxSurge,
		MaxUnavailable:       r.MaxUnavailable,
		Phase:                r.Phase,
		Reason:               r.Reason,
		AtFault:              memberStatus(g, index).AtFault,
		Replicas:             r.Replicas,
		UpdatedReplicas:      r.UpdatedReplicas,
		UpdatedReadyReplicas: r.UpdatedReadyReplicas,
		ReadyReplicas:        r.ReadyReplicas,
		FailingReplicas:      r.FailingReplicas,
	}
	if r.UID != "" {
		view.Rollout = r.Name
	}
	return view
}

func memberStatus(g *v1alpha1.RolloutGroup, index int) v1alpha1.MemberStatus {
	if index < len(g.Status.Members) {
		return g.Status.Members[index]
	}
	return v1alpha1.MemberStatus{}
}

// addCounts adds a member's pods, and what stands out of it, to the group's.
func addCounts(view *store.RolloutGroup, r *store.Rollout) {
	view.Replicas += r.Replicas
	view.UpdatedReplicas += r.UpdatedReplicas
	view.UpdatedReadyReplicas += r.UpdatedReadyReplicas
	view.FailingReplicas += r.FailingReplicas
	view.Failing = append(view.Failing, r.Failing[:min(len(r.Failing), maxFailingPods-len(view.Failing))]...)
	view.BeyondImages = view.BeyondImages || r.BeyondImages
	view.Blocked = cmp.Or(view.Blocked, r.Blocked)
	if view.ReadyReplicas == nil || r.ReadyReplicas == nil {
		view.ReadyReplicas = nil
		return
	}
	*view.ReadyReplicas += *r.ReadyReplicas
}

func groupBatch(plan *v1alpha1.GroupBatch, b *store.Batch) store.GroupBatch {
	return store.GroupBatch{
		Index:            b.Index,
		Members:          shares(plan.Members),
		NodeSelector:     plan.NodeSelector,
		TargetReplicas:   b.TargetReplicas,
		State:            b.State,
		Gate:             b.Gate,
		Pause:            b.Pause,
		BakeSeconds:      b.BakeSeconds,
		Checks:           b.Checks,
		Approvals:        b.Approvals,
		ApprovalsNeeded:  b.ApprovalsNeeded,
		AwaitedApprovers: b.AwaitedApprovers,
		StartedAt:        b.StartedAt,
		FinishedAt:       b.FinishedAt,
		BakeEndsAt:       b.BakeEndsAt,
	}
}

// shares returns nil for none.
func shares(stored map[string]intstr.IntOrString) map[string]store.IntOrPercent {
	if len(stored) == 0 {
		return nil
	}
	views := make(map[string]store.IntOrPercent, len(stored))
	for name, share := range stored {
		views[name] = *intOrPercent(&share)
	}
	return views
}

// previewTargets counts the pods of a plan that the controller has not seen.
func previewTargets(view *store.RolloutGroup, g *v1alpha1.RolloutGroup) {
	totals := make([]int32, len(view.Batches))
	for i := range g.Spec.Members {
		spec, indexes := g.Spec.MemberSpec(&g.Spec.Members[i])
		targets := group.MemberTargets(spec.Batches, memberStatus(g, i).SizesAtStart, view.Members[i].Replicas, nil)
		group.AddTargets(totals, targets, indexes)
	}
	for i, total := range totals {
		view.Batches[i].TargetReplicas = total
	}
}
