package service

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
)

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
	if err := s.authorizeSteer(ctx, r); err != nil {
		return nil, err
	}
	return r, w.checkPrecondition(r)
}

// getToStop is getToSteer for a pause or an abort, which any operator may give to any rollout of a workload.
func (s *Service) getToStop(ctx context.Context, ref Ref, w Write) (*v1alpha1.Rollout, error) {
	r, err := s.getAsOperator(ctx, ref)
	if err != nil {
		return nil, err
	}
	if _, isWorkload := drivers.WorkloadOf(r.Spec.Target.Kind); !isWorkload {
		if err := s.authorizeSteer(ctx, r); err != nil {
			return nil, err
		}
	}
	return r, w.checkPrecondition(r)
}

// authorizeSteer is authorizeChange for a stored rollout.
func (s *Service) authorizeSteer(ctx context.Context, r *v1alpha1.Rollout) error {
	change, err := s.changeOf(ctx, r)
	if err != nil {
		return err
	}
	return authorizeChange(ctx, r.Namespace, change)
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
