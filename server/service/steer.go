package service

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/server/auth"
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

// Resize replaces a rollout's batches. Those that have started must be sent as they are.
func (s *Service) Resize(ctx context.Context, ref Ref, batches []BatchInput, w Write) (*store.Rollout, error) {
	x, err := s.edit(ctx, ref, w, s.outsideGroups(s.getToSteer), func(x subject) (bool, error) {
		plan, err := s.parseBatches(&x.Spec, batches)
		if err != nil {
			return false, err
		}
		return s.replaceBatches(ctx, x, plan, w)
	})
	if err != nil {
		return nil, err
	}
	return s.rolloutReply(ctx, x.Rollout, w), nil
}

// replaceBatches gives the subject a plan that the rules and its state allow, unless it has that already.
func (s *Service) replaceBatches(ctx context.Context, x subject, plan []v1alpha1.Batch, w Write) (bool, error) {
	judge, err := s.loadRules(ctx, x)
	if err != nil {
		return false, err
	}
	earlier := x.Spec.Plan()
	resized, err := rollout.ReplaceBatches(x.Rollout, plan, time.Now())
	if !resized {
		return false, asConflict(err)
	}
	why, err := drivers.CheckWeights(ctx, s.kube, x.Rollout)
	if err != nil {
		return false, err
	}
	if why != "" {
		return false, obstacleRefusal(driver.InvalidChange(errors.New(why)), &x.Spec)
	}
	AttemptOf(ctx).override, err = authorOf(ctx).Resize(x.Rollout, earlier, judge, w.why())
	return true, explainViolation(ctx, err)
}

// Delete removes a rollout. A live one is aborted, and stays until its target is handed back. Under rules that is an
// override, and the controller carries it out.
func (s *Service) Delete(ctx context.Context, ref Ref, w Write) (*store.Rollout, error) {
	x, err := s.signDeletion(ctx, ref, s.outsideGroups(s.getToSteer), w)
	if err != nil {
		return nil, err
	}
	reply := s.rolloutReply(ctx, x.Rollout, w)
	if err := s.deleteSigned(ctx, x, w); err != nil {
		return nil, err
	}
	return reply, nil
}

// signDeletion records who deletes the subject.
func (s *Service) signDeletion(ctx context.Context, ref Ref, get subjectGetter, w Write) (subject, error) {
	// The controller would abort a deleted rollout anyway, but its history could not say who had asked.
	abort := v1alpha1.Command{Action: Abort, Actor: actorOf(ctx), Reason: w.Reason}
	return s.edit(ctx, ref, w, get, func(x subject) (bool, error) {
		_, err := s.loadRules(ctx, x)
		if err != nil {
			return false, err
		}
		if len(x.Status.Rules) > 0 {
			AttemptOf(ctx).override, err = authorOf(ctx).Delete(x.Rollout, w.why())
			return true, explainViolation(ctx, err)
		}
		added, _ := rollout.AddCommand(x.Rollout, abort, time.Now()) // One that cannot be aborted can still be deleted.
		return added, nil
	})
}

// deleteSigned deletes the subject, unless that is left to the controller.
func (s *Service) deleteSigned(ctx context.Context, x subject, w Write) error {
	if rollout.Deletion(x.Rollout) != nil {
		return nil
	}
	err := s.writer(w).Delete(ctx, x.object(), client.Preconditions{UID: &x.UID})
	// A conflict means that the name is another object's by now.
	alreadyGone := apierrors.IsNotFound(err) || apierrors.IsConflict(err)
	if err != nil && !alreadyGone {
		return err
	}
	s.recordDeleted(w, x.object())
	return nil
}

// getAsOperator returns the stored rollout to an operator of its namespace.
func (s *Service) getAsOperator(ctx context.Context, ref Ref) (*v1alpha1.Rollout, error) {
	if err := authorizeOn(ctx, ref, auth.Operator); err != nil {
		return nil, err
	}
	var r v1alpha1.Rollout
	if err := s.kube.Get(ctx, client.ObjectKey(ref), &r); err != nil {
		return nil, explainNotFound(err, nounRollout, ref)
	}
	return &r, nil
}

// getToSteer returns the stored rollout, if the caller may steer or undo it and the write's precondition holds.
func (s *Service) getToSteer(ctx context.Context, ref Ref, w Write) (*v1alpha1.Rollout, error) {
	r, err := s.getAsOperator(ctx, ref)
	if err != nil {
		return nil, err
	}
	change, err := s.changeOf(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := authorizeChange(ctx, r.Namespace, change); err != nil {
		return nil, err
	}
	if err := w.checkPrecondition(r); err != nil {
		return nil, err
	}
	return r, nil
}

// getToStop is getToSteer for a pause or an abort, which any operator may give to any rollout of a workload.
func (s *Service) getToStop(ctx context.Context, ref Ref, w Write) (*v1alpha1.Rollout, error) {
	r, err := s.getAsOperator(ctx, ref)
	if err != nil {
		return nil, err
	}
	if _, isWorkload := drivers.WorkloadOf(r.Spec.Target.Kind); !isWorkload {
		return s.getToSteer(ctx, ref, w)
	}
	return r, w.checkPrecondition(r)
}

// changeOf returns what a stored rollout changes. The spec of one that goes back to an earlier template does not
// say, so until it has claimed its target, that must be read.
func (s *Service) changeOf(ctx context.Context, r *v1alpha1.Rollout) (driver.Change, error) {
	if !goesBack(&r.Spec) || r.Status.Claim != nil {
		return driver.RecordedChange(r), nil
	}
	snapshot, err := drivers.Scan(ctx, s.kube, r, time.Now(), nil)
	if err != nil {
		return driver.Change{}, err
	}
	return snapshot.Change(), nil
}

func goesBack(spec *v1alpha1.RolloutSpec) bool { return spec.UndoOf != "" || spec.ToRevision != 0 }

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
