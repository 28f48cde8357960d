package service

import (
	"context"
	"errors"
	"time"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

// Action is what a command asks for.
type Action = v1alpha1.Action

// The actions.
const (
	Pause   = v1alpha1.ActionPause
	Resume  = v1alpha1.ActionResume
	Promote = v1alpha1.ActionPromote
	Retry   = v1alpha1.ActionRetry
	Abort   = v1alpha1.ActionAbort
)

// Command steers a rollout. Batch is nil except for a resume of one gate. A retry of a rollout that has left a rejected
// template returns the new rollout that tries it again. A group's member takes only an abort, which aborts the group.
func (s *Service) Command(ctx context.Context, ref Ref, action Action, batch *int32, w Write) (*store.Rollout, error) {
	get := s.getToSteer
	if enforce.IsStop(action) {
		get = s.getToStop
	}
	x, err := s.command(ctx, ref, s.outsideGroups(get), action, batch, w)
	if refused, isMember := errors.AsType[*memberError](err); isMember && action == Abort {
		return s.abortThroughGroup(ctx, refused.member, w)
	}
	if action == Retry && x.Rollout != nil && x.Status.Phase.Ended() {
		return s.retryRejected(ctx, x.Rollout, w, err)
	}
	if err != nil {
		return nil, err
	}
	return s.rolloutReply(ctx, x.Rollout, w), nil
}

// command is Command for any subject.
func (s *Service) command(
	ctx context.Context, ref Ref, get subjectGetter, action Action, batch *int32, w Write,
) (subject, error) {
	command := v1alpha1.Command{
		Action:   action,
		Actor:    actorOf(ctx),
		Batch:    batch,
		Reason:   w.Reason,
		Override: w.Override,
	}
	return s.edit(ctx, ref, w, get, func(x subject) (bool, error) {
		if batch != nil && *batch < 0 {
			return false, invalidField("batch", "%d is not the index of a batch; the first is 0", *batch)
		}
		return s.addCommand(ctx, x, command)
	})
}

// addCommand appends a command that the rules and the subject's state allow, unless it is in effect already.
func (s *Service) addCommand(ctx context.Context, x subject, command v1alpha1.Command) (bool, error) {
	author := authorOf(ctx)
	// A stop does not even depend on the policies being readable.
	if !enforce.IsStop(command.Action) {
		_, err := s.loadRules(ctx, x)
		if err != nil {
			return false, err
		}
		command, err = author.Command(x.Rollout, command)
		if err != nil {
			return false, explainViolation(ctx, err)
		}
	}
	added, err := rollout.AddCommand(x.Rollout, command, author.Now)
	if added {
		AttemptOf(ctx).override = rules.OverrideIn(command.Verified)
	}
	return added, asConflict(err)
}

// rolloutReply shows a rollout that has just been written. The write stands even if the target cannot be read, so
// then the counts are those of the rollout's status.
func (s *Service) rolloutReply(ctx context.Context, r *v1alpha1.Rollout, w Write) *store.Rollout {
	var snapshot driver.Snapshot
	now := time.Now()
	if !r.Status.Phase.Ended() {
		snapshot, _ = drivers.Scan(ctx, s.kube, r, now, nil)
	}
	if w.DryRun {
		return view.Rollout(r, snapshot, now)
	}
	return s.reader.Show(r, snapshot, now)
}

// asConflict makes a refusal of a rule's error, which says why a command does not fit the rollout's state.
func asConflict(err error) error {
	if err != nil {
		return refuse(Conflict, "%v", err)
	}
	return nil
}
