package service

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Undo starts a rollout back to the template that a finished one replaced. It has that one's budgets, deadline and
// traffic and a single batch, unless the plan says otherwise.
func (s *Service) Undo(
	ctx context.Context, ref Ref, plan PlanInput, o CreateOptions,
) (_ *store.Rollout, created bool, err error) {
	undone, err := s.getToUndo(ctx, ref, plan.ImagesOnly, o.Write)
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
		name, err = s.undoName(ctx, undone, spec)
		if err != nil {
			return nil, false, err
		}
	}
	r, err := newRollout(ctx, Ref{ref.Namespace, name}, spec, o.IdempotencyKey)
	if err != nil {
		return nil, false, err
	}
	return s.create(ctx, r, spec, o.Write)
}

// getToUndo is getToSteer, except that whatever else a rollout has changed, an undo of its images leaves that alone.
func (s *Service) getToUndo(ctx context.Context, ref Ref, imagesOnly bool, w Write) (*v1alpha1.Rollout, error) {
	if !imagesOnly {
		return s.getToSteer(ctx, ref, w)
	}
	r, err := s.getAsOperator(ctx, ref)
	if err != nil {
		return nil, err
	}
	return r, w.checkPrecondition(r)
}

// undoInput fills in what a plan leaves out from the rollout that it undoes.
func undoInput(undone *v1alpha1.Rollout, plan PlanInput) *RolloutInput {
	original := view.Rollout(undone, nil, time.Now())
	if plan.MaxSurge == nil && plan.MaxUnavailable == nil {
		plan.MaxSurge = original.MaxSurge
		plan.MaxUnavailable = original.MaxUnavailable
	}
	plan.ProgressDeadlineSeconds = cmp.Or(plan.ProgressDeadlineSeconds, &original.ProgressDeadlineSeconds)
	plan.Traffic = undoTraffic(plan.Traffic, original.Traffic)
	return &RolloutInput{Target: original.Target, PlanInput: plan}
}

// undoName picks the name of an undo, so that a double click is a repeat of the first request.
//
// The result is the name of the rollout's latest undo if that is live, or if it has succeeded and the target still has
// its template. Otherwise it is an unused name.
func (s *Service) undoName(ctx context.Context, undone *v1alpha1.Rollout, spec *v1alpha1.RolloutSpec) (string, error) {
	latest, unused, err := latestInSeries[v1alpha1.Rollout](ctx, s, undone.Namespace, undoNames(undone))
	if latest == nil || err != nil {
		return unused, err
	}
	isRepeat := latest.Annotations[annotationRequest] == requestHash(latest.Name, withDefaults(spec))
	switch {
	case !isRepeat && (spec.Supersede || spec.ImagesOnly != latest.Spec.ImagesOnly):
		// It takes over from the latest undo, or brings back something else.
		return unused, nil
	case !latest.Status.Phase.Ended():
		return latest.Name, nil
	case latest.Status.Phase != v1alpha1.PhaseSucceeded:
		return unused, nil
	}
	inEffect, err := s.undoIsInEffect(ctx, latest)
	if inEffect {
		return latest.Name, nil
	}
	return unused, err
}

// undoNames returns the series of names for the undos of a rollout or a group.
func undoNames(undone client.Object) func(attempt int) string {
	return func(attempt int) string {
		return driver.WithSuffix(undone.GetName(), "undo-"+digest([]any{undone.GetUID(), attempt})[:5])
	}
}

// undoIsInEffect reports whether the target is as an undo that has succeeded left it.
func (s *Service) undoIsInEffect(ctx context.Context, undo *v1alpha1.Rollout) (bool, error) {
	// A rollout that was stored a moment ago has yet to change the template, which would pass for the undo's.
	live, err := s.liveRollout(ctx, undo.Namespace, undo.Spec.Target)
	if live != nil || err != nil {
		return false, err
	}
	return drivers.UndoStands(ctx, s.kube, undo, time.Now())
}
