package service

import (
	"context"
	"time"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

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
	unfit, err := drivers.CheckWeights(ctx, s.kube, x.Rollout)
	if err != nil {
		return false, err
	}
	if unfit != nil {
		return false, invalidAt(unfit.Error(), FieldError{Path: unfit.Field, Message: unfit.Error()})
	}
	AttemptOf(ctx).override, err = authorOf(ctx).Resize(x.Rollout, earlier, judge, w.why())
	return true, explainViolation(ctx, err)
}
