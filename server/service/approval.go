package service

import (
	"context"
	"slices"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// ApprovalAdvice says, from a view alone, whether the caller's approval is of use. Only the write itself decides.
type ApprovalAdvice struct {
	// Awaited is false while no gate waits for an approval.
	Awaited bool
	// Refusal says why the caller's would not count. It is empty if it would.
	Refusal string
}

// Counts reports whether a gate waits, and the caller's approval would count towards it.
func (a ApprovalAdvice) Counts() bool { return a.Awaited && a.Refusal == "" }

// awaitedGate is a gate that waits for approval, of a rollout or a group.
type awaitedGate struct {
	namespace    string
	beyondImages bool
	history      []store.HistoryEntry
	approvals    []store.Approval
	approvers    []store.Approvers
}

// AdviseApproval returns the advice on a rollout's gate. A group's member has none of its own.
func AdviseApproval(ctx context.Context, r *store.Rollout) ApprovalAdvice {
	i := slices.IndexFunc(r.Batches, func(b store.Batch) bool { return b.ApprovalsNeeded > 0 })
	if i < 0 || r.Phase != store.PhasePaused || r.Group != "" {
		return ApprovalAdvice{}
	}
	batch := &r.Batches[i]
	return awaitedGate{r.Namespace, r.BeyondImages, r.History, batch.Approvals, batch.AwaitedApprovers}.advise(ctx)
}

// AdviseGroupApproval returns the advice on a group's gate.
func AdviseGroupApproval(ctx context.Context, g *store.RolloutGroup) ApprovalAdvice {
	i := slices.IndexFunc(g.Batches, func(b store.GroupBatch) bool { return b.ApprovalsNeeded > 0 })
	if i < 0 || g.Phase != store.PhasePaused {
		return ApprovalAdvice{}
	}
	batch := &g.Batches[i]
	return awaitedGate{g.Namespace, g.BeyondImages, g.History, batch.Approvals, batch.AwaitedApprovers}.advise(ctx)
}

func (g awaitedGate) advise(ctx context.Context) ApprovalAdvice {
	err := Authorize(ctx, g.namespace, auth.Operator)
	if err == nil {
		err = authorizeChange(ctx, g.namespace, driver.Change{BeyondImages: g.beyondImages})
	}
	if err != nil {
		return ApprovalAdvice{Awaited: true, Refusal: err.Error()}
	}

	author := authorOf(ctx)
	own := v1alpha1.Approval{Actor: author.Name, Verified: &v1alpha1.Verified{Groups: author.Groups}}
	var gate rules.Gate
	if len(g.history) > 0 {
		gate.Creator = g.history[0].Actor
	}
	// The approvals of others are in the view already, as the rules that they have met are no longer awaited.
	if slices.ContainsFunc(g.approvals, func(a store.Approval) bool { return a.Actor == own.Actor }) {
		gate.Approvals = []v1alpha1.Approval{own}
	}
	advice := ApprovalAdvice{Awaited: true}
	for _, rule := range g.approvers {
		approvers := &v1alpha1.Approvers{Groups: rule.Groups, Count: rule.Count, NotCreator: rule.NotCreator}
		advice.Refusal = gate.WhyNotCounted(approvers, own)
		if advice.Refusal == "" {
			break
		}
	}
	return advice
}
