package workload

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// The condition by which kstatus knows a failed object of any kind, and its reason for a rejected template.
const (
	ConditionStalled = "Stalled"
	ReasonRejected   = "TemplateRejected"
)

// rejects reports whether a hand-back is to leave the applied template in the spec, where it starts nothing. With the
// previous template there, a GitOps tool would apply the other again at once.
func (s *Snapshot) rejects(keep bool) bool {
	return !keep && s.hasAppliedTemplateToKeep()
}

func (s *Snapshot) hasAppliedTemplateToKeep() bool {
	hold := s.Hold
	return !s.freesAll && hold.Rejects() && !hold.HandedBack && !hold.Rewritten && s.hasOurTemplate()
}

// reject returns the one write that ends a rollout in that way.
func (s *Snapshot) reject() write.Write {
	hold := *s.Hold
	hold.Rejected = true
	hold.Pending = false
	hold.Traffic = nil
	name := s.Rollout.Name
	if own := hold.Interrupted; own != nil {
		name = own.Name
		hold.Rollout = own.Rollout
		hold.Plan = own.Plan
		hold.RejectedRevision = own.RejectedRevision
		hold.Interrupted = nil
	}
	isWanted := func(revision Revision) bool { return driver.Equal(revision.Template, hold.Wanted) }
	if i := slices.IndexFunc(s.revisions, isWanted); i >= 0 {
		hold.RejectedRevision = s.revisions[i].Number
	}
	if hold.Reverted && s.Seen.Size == 0 {
		// The stable template stays in place. Kubernetes would bring every pod up on the other, even paused.
		return s.storeFor(name, s.Copy(), hold, write.SameVersion)
	}
	hold.Reverted = false
	edited := s.mechanism.Take(&hold)
	return s.storeFor(name, edited, hold, write.SameVersion)
}

// GatherRejected reads a workload that has a rejected template, and returns the action that keeps its pods stable.
// The snapshot is nil if it has no such template any more.
func (d Driver) GatherRejected(
	ctx context.Context, from read.Source, workload client.Object, now time.Time,
) (*Snapshot, rollout.Action, error) {
	s, err := d.GatherSnapshot(ctx, from, driver.Query{Rollout: standIn(d.Kind(), workload), Now: now})
	if err != nil || s.Hold == nil || !s.Hold.Rejected {
		return nil, rollout.Action{}, err
	}
	s.freesAll = true
	return s, s.keepRejected(), nil
}

func (s *Snapshot) keepRejected() rollout.Action {
	switch {
	case s.Hold.HandedBack && !s.mechanism.IsObserved():
		// The webhook takes the failure out of the status that Kubernetes writes next, and needs the label for that.
		return rollout.Action{Verb: rollout.Wait}
	case s.Seen.Obstacle != nil:
		// The webhook has handed the spec back, or someone has changed it past the webhook.
		return rollout.Action{Verb: rollout.Release}
	case s.Seen.Size == 0:
		return rollout.Action{Verb: rollout.Withdraw}
	}
	return rollout.Action{Verb: rollout.Hold}
}

// RejectionMessage is what the status of a workload says about its rejected template.
func RejectionMessage(workload Object) string {
	rollout := driver.HolderOf(workload)
	return "Tidegate rolled this template back, in rollout " + rollout + ". The pods run the stable one."
}
