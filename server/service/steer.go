package service

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/progress"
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

// Command steers a rollout. Batch is nil except for a resume of one gate.
func (s *Service) Command(ctx context.Context, ref Ref, action Action, batch *int32, w Write) (*store.Rollout, error) {
	r, err := s.edit(ctx, ref, w, func(r *v1alpha1.Rollout, actor string) (bool, error) {
		if batch != nil && *batch < 0 {
			return false, refuse(Invalid, "batch: %d is not the index of a batch; the first is 0", *batch)
		}
		return conflictIf(
			rollout.AddCommand(r, v1alpha1.Command{Action: action, Actor: actor, Batch: batch}, time.Now()),
		)
	})
	if err != nil {
		return nil, err
	}
	return s.reply(ctx, r, w), nil
}

// Resize replaces a rollout's batches. Those that have started must be sent as they are.
func (s *Service) Resize(ctx context.Context, ref Ref, batches []BatchInput, w Write) (*store.Rollout, error) {
	r, err := s.edit(ctx, ref, w, func(r *v1alpha1.Rollout, actor string) (bool, error) {
		plan, err := s.plan(batches)
		if err != nil {
			return false, err
		}
		return conflictIf(rollout.Resize(r, plan, actor, time.Now()))
	})
	if err != nil {
		return nil, err
	}
	return s.reply(ctx, r, w), nil
}

// Delete removes a rollout. A live one is aborted, and stays until its target is handed back.
func (s *Service) Delete(ctx context.Context, ref Ref, w Write) (*store.Rollout, error) {
	// The controller would abort it anyway, but could not say who asked.
	r, err := s.edit(ctx, ref, w, func(r *v1alpha1.Rollout, actor string) (bool, error) {
		added, _ := rollout.AddCommand(r, v1alpha1.Command{Action: Abort, Actor: actor}, time.Now())
		return added, nil
	})
	if err != nil {
		return nil, err
	}
	view := s.reply(ctx, r, w)
	if err := s.writer(
		w,
	).Delete(
		ctx,
		r,
		client.Preconditions{UID: &r.UID},
	); client.IgnoreNotFound(err) != nil &&
		!apierrors.IsConflict(err) {
		return nil, err
	}
	if !w.DryRun {
		s.views.Deleted(r)
	}
	return view, nil
}

// edit judges a change against the very version that it replaces. When the controller or another
// caller gets in between, it is judged afresh; someone has made progress each time, so this ends.
func (s *Service) edit(
	ctx context.Context,
	ref Ref,
	w Write,
	change func(r *v1alpha1.Rollout, actor string) (bool, error),
) (*v1alpha1.Rollout, error) {
	for {
		r, actor, err := s.steerable(ctx, ref)
		if err != nil {
			return nil, err
		}
		if err := w.allows(r); err != nil {
			return nil, err
		}
		if changed, err := change(r, actor); !changed {
			return r, err
		}
		if err := s.writer(w).Update(ctx, r); !apierrors.IsConflict(err) {
			return r, missing(err, "rollout", ref)
		}
	}
}

// steerable returns the stored rollout, if the caller may steer it.
func (s *Service) steerable(ctx context.Context, ref Ref) (_ *v1alpha1.Rollout, actor string, err error) {
	if actor, err = authorizeOn(ctx, ref, auth.Operator); err != nil {
		return nil, "", err
	}
	var r v1alpha1.Rollout
	if err := s.kube.Get(ctx, types.NamespacedName(ref), &r); err != nil {
		return nil, "", missing(err, "rollout", ref)
	}
	change := driver.RecordedChange(&r)
	if r.Spec.UndoOf != "" && r.Status.Claim == nil {
		snapshot, err := drivers.Scan(ctx, s.kube, &r, time.Now(), nil)
		if err != nil {
			return nil, "", err
		}
		change = snapshot.Change()
	}
	return &r, actor, authorizeChange(ctx, &r, change)
}

func authorizeChange(ctx context.Context, r *v1alpha1.Rollout, change driver.Change) error {
	if _, err := authorize(ctx, r.Namespace, auth.Admin); err != nil && change.BeyondImages {
		return refuse(
			Forbidden,
			"this rollout changes more than a workload's images, which needs the role admin in namespace %q",
			r.Namespace,
		)
	}
	return nil
}

// reply shows a rollout that has just been written. The write stands even if the target cannot be
// read, so then the counts are those of the last milestone.
func (s *Service) reply(ctx context.Context, r *v1alpha1.Rollout, w Write) *store.Rollout {
	var snapshot driver.Snapshot
	now := time.Now()
	if !r.Status.Phase.Ended() {
		snapshot, _ = drivers.Scan(ctx, s.kube, r, now, nil)
	}
	if w.DryRun {
		return progress.View(r, snapshot, now)
	}
	return s.views.Show(r, snapshot, now)
}

func conflictIf(changed bool, err error) (bool, error) {
	if err != nil {
		return false, refuse(Conflict, "%v", err)
	}
	return changed, nil
}
