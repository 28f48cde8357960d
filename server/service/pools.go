package service

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const kindPool = "standby pool"

// StandbyPoolInput is a pool's spec.
type StandbyPoolInput struct {
	Target   store.Target `json:"target" doc:"The Deployment that the pool serves. It need not exist yet."`
	Replicas int32        `json:"replicas" doc:"How many pods should stand by."`
}

// Pool returns one pool.
func (s *Service) Pool(ctx context.Context, ref Ref) (*store.StandbyPool, error) {
	return readOne(ctx, s, kindPool, ref, (*progress.Reader).Pool)
}

// Pools lists a namespace's pools, or with an empty namespace all that the caller may see.
func (s *Service) Pools(ctx context.Context, namespace string, paging Paging) (store.Page[*store.StandbyPool], error) {
	return readPage(ctx, s, namespace, paging, (*progress.Reader).Pools)
}

// PoolPods lists a pool's standby pods.
func (s *Service) PoolPods(ctx context.Context, ref Ref, paging Paging) (store.Page[store.Pod], error) {
	return s.readPods(ctx, kindPool, ref, paging, (*progress.Reader).PoolPods)
}

// PutPool creates a pool, or resizes the one of that name.
func (s *Service) PutPool(
	ctx context.Context,
	ref Ref,
	input StandbyPoolInput,
	w Write,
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
		if pool.UID != "" && pool.Spec.Target != wanted.Target {
			return refuse(
				Conflict,
				"target: pool %s serves %s, which cannot change; choose another name",
				ref.Name,
				pool.Spec.Target,
			)
		}
		if pool.Spec = wanted; pool.UID == "" {
			return s.admitPool(ctx, pool)
		}
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	return progress.PoolView(pool), created, nil
}

func (s *Service) admitPool(ctx context.Context, pool *v1alpha1.StandbyPool) error {
	key := types.NamespacedName{Namespace: pool.Namespace, Name: pool.Spec.Target.Name}
	others, err := pools.Of(ctx, read.Live(s.kube), key.Namespace, pool.Spec.Target)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(others, func(other v1alpha1.StandbyPool) bool { return other.Name != pool.Name }); i >= 0 {
		return refuse(Conflict, "target: %s already has the pool %s; resize that one", pool.Spec.Target, others[i].Name)
	}
	return s.canStandBy(ctx, key)
}

// canStandBy lets a Deployment pass that does not exist yet.
func (s *Service) canStandBy(ctx context.Context, key types.NamespacedName) error {
	var deployment appsv1.Deployment
	if err := s.kube.Get(ctx, key, &deployment); err != nil {
		return client.IgnoreNotFound(err)
	}
	if why := standby.Unfit(&deployment); why != "" {
		return refuse(Invalid, "target: Deployment %s %s", key.Name, why)
	}
	if _, err := authorize(ctx, key.Namespace, auth.Admin); err == nil {
		return nil
	}
	// An operator chooses the image, and must not get it out from under a policy.
	around, err := pools.LoadSurroundings(ctx, read.Live(s.kube), key.Namespace)
	if escaped := around.Unconfined(&deployment); escaped != "" {
		return refuse(
			Forbidden,
			"NetworkPolicy %s would not limit the egress of standby pods, so making them needs the role admin in namespace %q",
			escaped,
			key.Namespace,
		)
	}
	return err
}

// ResizePool sets how many pods should stand by.
func (s *Service) ResizePool(ctx context.Context, ref Ref, replicas int32, w Write) (*store.StandbyPool, error) {
	if _, err := authorizeOn(ctx, ref, auth.Operator); err != nil {
		return nil, err
	}
	for {
		var pool v1alpha1.StandbyPool
		if err := s.kube.Get(ctx, types.NamespacedName(ref), &pool); err != nil {
			return nil, missing(err, kindPool, ref)
		}
		if err := w.allows(&pool); err != nil {
			return nil, err
		}
		pool.Spec.Replicas = replicas
		if err := invalid(pool.Spec.Validate()); err != nil {
			return nil, err
		}
		switch err := s.writer(w).Update(ctx, &pool); {
		case apierrors.IsConflict(err):
			continue
		case err != nil:
			return nil, missing(err, kindPool, ref)
		case !w.DryRun:
			s.views.Stored(&pool)
		}
		return progress.PoolView(&pool), nil
	}
}

// DeletePool removes a pool and its standby pods. Those that it has promoted stay.
func (s *Service) DeletePool(ctx context.Context, ref Ref, w Write) (*store.StandbyPool, error) {
	if _, err := authorizeOn(ctx, ref, auth.Operator); err != nil {
		return nil, err
	}
	var pool v1alpha1.StandbyPool
	if err := s.remove(
		ctx,
		&pool,
		w,
		func() error { return s.kube.Get(ctx, types.NamespacedName(ref), &pool) },
	); err != nil {
		return nil, missing(err, kindPool, ref)
	}
	return progress.PoolView(&pool), nil
}
