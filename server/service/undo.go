package service

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Undo starts a rollout back to the template that a finished one replaced. It has that one's budgets and deadline and
// a single batch, unless the plan says otherwise.
func (s *Service) Undo(
	ctx context.Context, ref Ref, plan PlanInput, o CreateOptions,
) (_ *store.Rollout, created bool, err error) {
	undone, err := s.getToSteer(ctx, ref, o.Write)
	if err != nil {
		return nil, false, err
	}
	if !undone.Status.Phase.Ended() {
		return nil, false, refuse(Conflict, "rollout %s has not ended; abort it instead", ref.Name)
	}
	if undone.Status.Claim == nil {
		return nil, false, refuse(Conflict, "rollout %s replaced no template, so there is nothing to undo", ref.Name)
	}
	spec, err := s.parseSpec(undoInput(undone, plan), ref.Name)
	if err != nil {
		return nil, false, err
	}
	name := plan.Name
	if name == "" && o.IdempotencyKey == "" {
		name, err = s.undoName(ctx, undone)
		if err != nil {
			return nil, false, err
		}
	}
	r := newRollout(Ref{ref.Namespace, name}, &spec, actorOf(ctx), o.IdempotencyKey)
	return s.create(ctx, r, o.Write)
}

// undoInput fills in what a plan leaves out from the rollout that it undoes.
func undoInput(undone *v1alpha1.Rollout, plan PlanInput) *RolloutInput {
	original := view.Rollout(undone, nil, time.Now())
	if plan.MaxSurge == nil && plan.MaxUnavailable == nil {
		plan.MaxSurge = original.MaxSurge
		plan.MaxUnavailable = original.MaxUnavailable
	}
	plan.ProgressDeadlineSeconds = cmp.Or(plan.ProgressDeadlineSeconds, &original.ProgressDeadlineSeconds)
	return &RolloutInput{Target: original.Target, PlanInput: plan}
}

// undoName picks the name of an undo, so that a double click is a repeat of the first request.
//
// The undos of one rollout take their names from a fixed series. The result is the name of the latest of them if that
// is live, or if it has succeeded and the target still has its template. Otherwise it is the first unused name.
func (s *Service) undoName(ctx context.Context, undone *v1alpha1.Rollout) (string, error) {
	var latest *v1alpha1.Rollout
	for attempt := 0; ; attempt++ {
		name := withSuffix(undone.Name, "undo-"+digest([]any{undone.UID, attempt})[:5])
		var undo v1alpha1.Rollout
		err := s.kube.Get(ctx, client.ObjectKey{Namespace: undone.Namespace, Name: name}, &undo)
		if apierrors.IsNotFound(err) {
			return s.latestIfInEffect(ctx, latest, name)
		}
		if err != nil || !undo.Status.Phase.Ended() {
			return name, err
		}
		latest = &undo
	}
}

// latestIfInEffect returns the name of the latest undo if the target is as that left it, or else the unused name.
func (s *Service) latestIfInEffect(ctx context.Context, latest *v1alpha1.Rollout, unused string) (string, error) {
	if latest == nil || latest.Status.Phase != v1alpha1.PhaseSucceeded {
		return unused, nil
	}
	// A rollout that was stored a moment ago has yet to change the template, which would pass for the undo's.
	if err := s.checkNoLiveRollout(ctx, latest.Namespace, latest.Spec.Target); err != nil {
		return "", err
	}
	inEffect, err := drivers.UndoStands(ctx, s.kube, latest, time.Now())
	if inEffect {
		return latest.Name, nil
	}
	return unused, err
}
