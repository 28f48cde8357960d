package service

import (
	"context"
	"time"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// CreateOptions is what a create takes beside its body.
type CreateOptions struct {
	Write
	IdempotencyKey string
}

// Create stores a rollout. If the same request has made one before, it returns that one and false.
func (s *Service) Create(
	ctx context.Context, namespace string, input *RolloutInput, o CreateOptions,
) (_ *store.Rollout, created bool, err error) {
	auditRolloutName(ctx, input.Name)
	if err := o.checkPrecondition(nil); err != nil {
		return nil, false, err
	}
	if err := Authorize(ctx, namespace, roleToCreate(input)); err != nil {
		return nil, false, err
	}
	spec, err := s.parseSpec(input, "")
	if err != nil {
		return nil, false, err
	}
	r, err := newRollout(ctx, Ref{namespace, input.Name}, spec, o.IdempotencyKey)
	if err != nil {
		return nil, false, err
	}
	return s.create(ctx, r, spec, o.Write)
}

// newRollout returns the object that a request asks for. Without a name in ref, it picks one.
func newRollout(
	ctx context.Context, ref Ref, spec *v1alpha1.RolloutSpec, idempotencyKey string,
) (*v1alpha1.Rollout, error) {
	spec = withDefaults(spec)
	metadata, err := newMetadata(ctx, ref, spec.Target.Name, spec, idempotencyKey)
	if err != nil {
		return nil, err
	}
	metadata.Labels[v1alpha1.LabelTarget] = spec.Target.Digest()
	return &v1alpha1.Rollout{ObjectMeta: metadata, Spec: *spec}, nil
}

// create stores a new rollout, unless an earlier copy of the request has. Requested is the spec without defaults.
func (s *Service) create(
	ctx context.Context, r *v1alpha1.Rollout, requested *v1alpha1.RolloutSpec, w Write,
) (*store.Rollout, bool, error) {
	AttemptOf(ctx).reason = r.Spec.Reason
	var snapshot driver.Snapshot
	var superseded []string
	admit := func() (_ subject, err error) {
		if err := s.admitByPolicies(ctx, r, requested); err != nil {
			return subject{}, err
		}
		superseded, err = s.admitBesideLiveRollouts(ctx, r)
		if err != nil {
			return subject{}, err
		}
		snapshot, err = s.admitRollout(ctx, r)
		return subject{Rollout: r}, err
	}
	earlier, err := s.storeOnce(ctx, r, w, admit)
	if err != nil {
		return nil, false, err
	}
	if earlier != nil {
		// The view is copied, so that no other reply can be marked as a repeat through it.
		repeat := *s.rolloutReply(ctx, earlier.(*v1alpha1.Rollout), Write{})
		repeat.Repeated = true
		return &repeat, false, nil
	}
	reply := view.Rollout(r, snapshot, time.Now())
	reply.Supersedes = superseded
	if w.DryRun {
		reply.Changes = fieldChanges(ctx, r.Namespace, snapshot)
	} else {
		s.awaitListed(ctx, r)
	}
	return reply, true, nil
}

// admitByPolicies gives a new rollout its plan, and holds it to the rules.
func (s *Service) admitByPolicies(ctx context.Context, r *v1alpha1.Rollout, requested *v1alpha1.RolloutSpec) error {
	terms, err := s.loadTerms(ctx, r)
	if err != nil {
		return err
	}
	if err := s.takePlan(r, requested, terms); err != nil {
		return err
	}
	return explainViolation(ctx, authorOf(ctx).Create(r, terms.JudgePlan))
}

// admitRollout refuses a rollout that the controller would fail at once, or whose change the caller may not make.
func (s *Service) admitRollout(ctx context.Context, r *v1alpha1.Rollout) (driver.Snapshot, error) {
	snapshot, err := drivers.Scan(ctx, s.kube, r, time.Now(), nil)
	if err != nil {
		return nil, err
	}
	return snapshot, s.admitChange(ctx, r, snapshot)
}

// admitChange is admitRollout for a target that has been read, and has no live rollout in the way.
func (s *Service) admitChange(ctx context.Context, r *v1alpha1.Rollout, snapshot driver.Snapshot) error {
	if seen := snapshot.Observe(); seen.Obstacle != nil {
		return obstacleRefusal(seen, &r.Spec)
	}
	if r.Spec.Prewarm || r.Spec.KeepWarm > 0 {
		if err := s.admitStandby(ctx, r.Namespace, r.Spec.Target); err != nil {
			return err
		}
	}
	if err := authorizeNewChange(ctx, r, snapshot); err != nil {
		return err
	}
	faults, err := drivers.CheckPatch(ctx, s.kube, snapshot)
	if err != nil || len(faults) == 0 {
		return err
	}
	return patchRefusal(faults)
}

// admitBesideLiveRollouts refuses a rollout whose target has a live one, unless it may supersede that.
func (s *Service) admitBesideLiveRollouts(ctx context.Context, r *v1alpha1.Rollout) (superseded []string, _ error) {
	if r.Spec.Supersede {
		return s.markSuperseded(ctx, r)
	}
	return nil, s.checkNoLiveRollout(ctx, r.Namespace, r.Spec.Target)
}
