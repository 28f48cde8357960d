package service

import (
	"context"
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
// template returns the new rollout that tries it again.
func (s *Service) Command(ctx context.Context, ref Ref, action Action, batch *int32, w Write) (*store.Rollout, error) {
	command := v1alpha1.Command{
		Action:   action,
		Actor:    actorOf(ctx),
		Batch:    batch,
		Reason:   w.Reason,
		Override: w.Override,
	}
	get := s.getToSteer
	if enforce.IsStop(action) {
		get = s.getToStop
	}
	r, err := s.editRollout(ctx, ref, w, get, func(r *v1alpha1.Rollout) (bool, error) {
		if batch != nil && *batch < 0 {
			return false, invalidField("batch", "%d is not the index of a batch; the first is 0", *batch)
		}
		return s.addCommand(ctx, r, command)
	})
	if action == Retry && r != nil && r.Status.Phase.Ended() {
		return s.retryRejected(ctx, r, w, err)
	}
	if err != nil {
		return nil, err
	}
	return s.rolloutReply(ctx, r, w), nil
}

// addCommand appends a command that the rules and the rollout's state allow, unless it is in effect already.
func (s *Service) addCommand(ctx context.Context, r *v1alpha1.Rollout, command v1alpha1.Command) (bool, error) {
	author := authorOf(ctx)
	// A stop does not even depend on the policies being readable.
	if !enforce.IsStop(command.Action) {
		_, err := s.loadTerms(ctx, r)
		if err != nil {
			return false, err
		}
		command, err = author.Command(r, command)
		if err != nil {
			return false, explainViolation(ctx, err)
		}
	}
	added, err := rollout.AddCommand(r, command, author.Now)
	if added {
		AttemptOf(ctx).override = rules.OverrideIn(command.Verified)
	}
	return added, asConflict(err)
}

// Resize replaces a rollout's batches. Those that have started must be sent as they are.
func (s *Service) Resize(ctx context.Context, ref Ref, batches []BatchInput, w Write) (*store.Rollout, error) {
	r, err := s.editRollout(ctx, ref, w, s.getToSteer, func(r *v1alpha1.Rollout) (bool, error) {
		plan, err := s.parseBatches(r.Spec.Target.Kind, batches)
		if err != nil {
			return false, err
		}
		terms, err := s.loadTerms(ctx, r)
		if err != nil {
			return false, err
		}
		earlier := r.Spec.Plan()
		resized, err := rollout.ReplaceBatches(r, plan, time.Now())
		if !resized {
			return false, asConflict(err)
		}
		AttemptOf(ctx).override, err = authorOf(ctx).Resize(r, earlier, terms.JudgePlan, w.why())
		return true, explainViolation(ctx, err)
	})
	if err != nil {
		return nil, err
	}
	return s.rolloutReply(ctx, r, w), nil
}

// Delete removes a rollout. A live one is aborted, and stays until its target is handed back. Under rules that is an
// override, and the controller carries it out.
func (s *Service) Delete(ctx context.Context, ref Ref, w Write) (*store.Rollout, error) {
	// The controller would abort a deleted rollout anyway, but its history could not say who had asked.
	abort := v1alpha1.Command{Action: Abort, Actor: actorOf(ctx), Reason: w.Reason}
	r, err := s.editRollout(ctx, ref, w, s.getToSteer, func(r *v1alpha1.Rollout) (bool, error) {
		terms, err := s.loadTerms(ctx, r)
		if err != nil {
			return false, err
		}
		if len(terms.Rules) > 0 {
			AttemptOf(ctx).override, err = authorOf(ctx).Delete(r, w.why())
			return true, explainViolation(ctx, err)
		}
		added, _ := rollout.AddCommand(r, abort, time.Now()) // One that cannot be aborted can still be deleted.
		return added, nil
	})
	if err != nil {
		return nil, err
	}
	reply := s.rolloutReply(ctx, r, w)
	if rollout.Deletion(r) != nil {
		return reply, nil
	}
	err = s.writer(w).Delete(ctx, r, client.Preconditions{UID: &r.UID})
	// A conflict means that the name is another rollout's by now.
	alreadyGone := apierrors.IsNotFound(err) || apierrors.IsConflict(err)
	if err != nil && !alreadyGone {
		return nil, err
	}
	s.recordDeleted(w, r)
	return reply, nil
}

// editRollout judges a change against the very version that it replaces. When the controller or another caller writes
// in between, the change is judged afresh.
func (s *Service) editRollout(
	ctx context.Context, ref Ref, w Write,
	get func(context.Context, Ref, Write) (*v1alpha1.Rollout, error),
	edit func(*v1alpha1.Rollout) (changed bool, _ error),
) (r *v1alpha1.Rollout, err error) {
	attempt := AttemptOf(ctx)
	attempt.reason = w.Reason
	err = retryOn(apierrors.IsConflict, func() (err error) {
		attempt.override = nil
		r, err = get(ctx, ref, w)
		if err != nil {
			return err
		}
		if err := invalid(v1alpha1.ValidateReason(w.Reason, w.Override)); err != nil {
			r = nil
			return err
		}
		changed, err := edit(r)
		if err != nil || !changed {
			return err
		}
		// The reply is to show the change as the controller will judge it.
		inForce := r.Status.Rules
		r.Status.Rules = nil
		err = s.writer(w).Update(ctx, r, asTidegate)
		r.Status.Rules = inForce
		return explainNotFound(err, nounRollout, ref)
	})
	return r, err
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
