package service

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const nounPool = "standby pool"

// StandbyPoolInput is a pool's spec.
type StandbyPoolInput struct {
	Target   store.Target `json:"target" doc:"The Deployment or CloneSet that the pool serves. It need not exist yet."`
	Replicas int32        `json:"replicas" doc:"How many pods should stand by."`
}

// Pool returns one pool.
func (s *Service) Pool(ctx context.Context, ref Ref) (*store.StandbyPool, error) {
	return readOne(ctx, s, nounPool, ref, (*query.Reader).Pool)
}

// Pools lists a namespace's pools, or with an empty namespace all that the caller may see.
func (s *Service) Pools(ctx context.Context, namespace string, paging Paging) (store.Page[*store.StandbyPool], error) {
	return readPage(ctx, s, namespace, paging, (*query.Reader).Pools)
}

// PoolPods lists a pool's standby pods.
func (s *Service) PoolPods(ctx context.Context, ref Ref, paging Paging) (store.Page[store.Pod], error) {
	return s.readPods(ctx, nounPool, ref, paging, (*query.Reader).PoolPods)
}

// PutPool creates a pool, or resizes the one of that name.
func (s *Service) PutPool(
	ctx context.Context, ref Ref, input StandbyPoolInput, w Write,
) (_ *store.StandbyPool, created bool, err error) {
	if err := authorizePut(ctx, ref, auth.Operator); err != nil {
		return nil, false, err
	}
	wanted := v1alpha1.StandbyPoolSpec{
		Target:   v1alpha1.Target{Kind: v1alpha1.TargetKind(input.Target.Kind), Name: input.Target.Name},
		Replicas: input.Replicas,
	}
	if err := invalid(wanted.Validate()); err != nil {
		return nil, false, err
	}
	pool, created, err := put(ctx, s, ref, w, func(pool *v1alpha1.StandbyPool) error {
		if isNew := pool.UID == ""; isNew {
			pool.Spec = wanted
			return s.admitPool(ctx, pool)
		}
		if pool.Spec.Target != wanted.Target {
			const format = "target: pool %s serves %s, which cannot change; choose another name"
			return refuse(Conflict, format, ref.Name, pool.Spec.Target)
		}
		pool.Spec = wanted
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	return view.Pool(pool), created, nil
}

// admitPool refuses a new pool whose target has another, or cannot have standby pods.
func (s *Service) admitPool(ctx context.Context, pool *v1alpha1.StandbyPool) error {
	others, err := pools.Of(ctx, read.Live(s.kube), pool.Namespace, pool.Spec.Target)
	if err != nil {
		return err
	}
	for i := range others {
		if other := others[i].Name; other != pool.Name {
			return refuse(Conflict, "target: %s already has the pool %s; resize that one", pool.Spec.Target, other)
		}
	}
	return s.admitStandby(ctx, pool.Namespace, pool.Spec.Target)
}

// ResizePool sets how many pods should stand by.
func (s *Service) ResizePool(ctx context.Context, ref Ref, replicas int32, w Write) (*store.StandbyPool, error) {
	if err := authorizeOn(ctx, ref, auth.Operator); err != nil {
		return nil, err
	}
	var pool *v1alpha1.StandbyPool
	err := retryOn(apierrors.IsConflict, func() error {
		pool = &v1alpha1.StandbyPool{}
		if err := s.kube.Get(ctx, client.ObjectKey(ref), pool); err != nil {
			return err
		}
		if err := w.checkPrecondition(pool); err != nil {
			return err
		}
		pool.Spec.Replicas = replicas
		if err := invalid(pool.Spec.Validate()); err != nil {
			return err
		}
		return s.writer(w).Update(ctx, pool)
	})
	if err != nil {
		return nil, explainNotFound(err, nounPool, ref)
	}
	s.recordStored(w, pool)
	return view.Pool(pool), nil
}

// DeletePool removes a pool and its standby pods. Those that it has promoted stay.
func (s *Service) DeletePool(ctx context.Context, ref Ref, w Write) (*store.StandbyPool, error) {
	if err := authorizeOn(ctx, ref, auth.Operator); err != nil {
		return nil, err
	}
	pool, err := remove[v1alpha1.StandbyPool](ctx, s, ref, w, nil)
	if err != nil {
		return nil, explainNotFound(err, nounPool, ref)
	}
	return view.Pool(pool), nil
}
