package service

import (
	"context"
	"errors"
	"time"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// WorkloadPods lists a workload's pods.
func (s *Service) WorkloadPods(
	ctx context.Context, of store.TargetKind, ref Ref, paging Paging,
) (page store.Page[store.Pod], err error) {
	q, err := authorizePage(ctx, ref.Namespace, paging)
	if err != nil {
		return page, err
	}
	workload, err := s.Workload(ctx, of, ref)
	if err != nil {
		return page, err
	}
	return s.reader.WorkloadPods(ctx, workload, q)
}

// WorkloadRollouts lists a workload's rollouts, newest first. The workload need no longer exist.
func (s *Service) WorkloadRollouts(
	ctx context.Context, of store.TargetKind, ref Ref, paging Paging,
) (store.Page[*store.Rollout], error) {
	if err := authorizeWorkload(ctx, of, ref); err != nil {
		return store.Page[*store.Rollout]{}, err
	}
	return s.targetRollouts(ctx, ref.Namespace, store.Target{Kind: of, Name: ref.Name}, paging)
}

func (s *Service) targetRollouts(
	ctx context.Context, namespace string, target store.Target, paging Paging,
) (store.Page[*store.Rollout], error) {
	ofTarget := func(r *query.Reader, ctx context.Context, q query.Query) (store.Page[*store.Rollout], error) {
		return r.TargetRollouts(ctx, namespace, target, q)
	}
	return readPage(ctx, s, namespace, paging, ofTarget)
}

// Obstacle returns what would keep the caller from starting a rollout of a workload now, whatever its change and its
// plan. It is nil if nothing would.
func (s *Service) Obstacle(ctx context.Context, of store.TargetKind, ref Ref) (*store.RolloutObstacle, error) {
	if err := authorizeWorkload(ctx, of, ref); err != nil {
		return nil, err
	}
	if err := Authorize(ctx, ref.Namespace, auth.Operator); err != nil {
		return asObstacle(store.ObstacleForbidden, err)
	}
	probe := query.Probe(ref.Namespace, v1alpha1.Target{Kind: v1alpha1.TargetKind(of), Name: ref.Name})
	probe.Spec.Supersede = false
	if err := s.checkNoLiveRollout(ctx, ref.Namespace, probe.Spec.Target); err != nil {
		return asObstacle(store.ObstacleBusy, err)
	}
	now := time.Now()
	snapshot, err := drivers.Scan(ctx, s.kube, probe, now, nil)
	if err != nil {
		return nil, err
	}
	if seen := snapshot.Observe(); seen.Obstacle != nil {
		reason := store.ObstacleUnsupported
		if seen.Obstacle.Reason == v1alpha1.ReasonTargetBusy {
			reason = store.ObstacleBusy
		}
		return asObstacle(reason, obstacleRefusal(seen, &probe.Spec))
	}
	terms, err := s.loadTerms(ctx, probe)
	if err != nil {
		return nil, err
	}
	freezes := terms.Rules.JudgeFreezes(&probe.Spec, now)
	if len(freezes) == 0 {
		return nil, nil
	}
	last := &freezes[0]
	freeze := &store.ActiveFreeze{Policy: last.Policy, Name: last.Freeze, Until: last.Until.UTC()}
	return &store.RolloutObstacle{Reason: store.ObstacleFrozen, Message: last.Error(), Freeze: freeze}, nil
}

// asObstacle makes an obstacle of a refusal. It returns any other error as it is.
func asObstacle(reason store.ObstacleReason, err error) (*store.RolloutObstacle, error) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return &store.RolloutObstacle{Reason: reason, Message: refusal.Message}, nil
	}
	return nil, err
}
