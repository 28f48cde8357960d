// Package target connects a Rollout to the object that it drives. It reads that object for a
// decision, and carries out the decision's action. Each kind has a file of its own.
package target

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// ErrStale means that a write was not made because what it was based on has changed. The watch
// that delivers the change brings the next try.
var ErrStale = errors.New("the target has changed since it was read")

// Write is one change to the cluster. The client must not read from a cache.
type Write func(ctx context.Context, kube client.Client) error

// Target is a snapshot of what a Rollout drives.
type Target interface {
	// Observe returns what a decision needs to know. The caller may add to it.
	Observe() *rollout.Observation
	// Plan returns the next write towards the action, or nil if there is none to make now.
	Plan(action rollout.Action) Write
	// Change returns what the rollout changes.
	Change() Change
	// Pods returns the target's pods, in no order.
	Pods() []Pod
}

// Load reads a rollout's target. The rollout need not be stored. A target that is missing or
// unfit is no error: its observation has an obstacle.
func Load(ctx context.Context, source Source, r *v1alpha1.Rollout, now time.Time) (loaded Target, err error) {
	switch r.Spec.Target.Kind {
	case v1alpha1.KindSidecarSet:
		set := &sidecarSetTarget{rollout: r}
		loaded, err = set, set.load(ctx, source, now)
	case v1alpha1.KindPlacement:
		p := &placementTarget{rollout: r}
		loaded, err = p, p.load(ctx, source, now)
	default:
		held := &heldWorkload{rollout: r, now: now}
		if held.workload, err = newWorkload(r.Spec.Target.Kind); err == nil {
			loaded, err = held, held.load(ctx, source)
		}
	}
	if err != nil {
		return nil, unread(r, err)
	}
	return loaded, nil
}

func unread(r *v1alpha1.Rollout, err error) error {
	return fmt.Errorf("reading %s: %w", r.Spec.Target, err)
}

func newWorkload(kind v1alpha1.TargetKind) (workload, error) {
	switch kind {
	case v1alpha1.KindDeployment:
		return &deploymentTarget{}, nil
	case v1alpha1.KindStatefulSet:
		return &statefulSetTarget{}, nil
	default:
		return nil, fmt.Errorf("%q is not a kind of workload; use Deployment or StatefulSet", kind)
	}
}

// get reads a rollout's target, or says why it is not there.
func (s Source) get(ctx context.Context, r *v1alpha1.Rollout, object client.Object) (*v1alpha1.Cause, error) {
	err := s.objects.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}, object)
	switch claim, gone := r.Status.Claim, apierrors.IsNotFound(err); {
	case err != nil && !gone:
		return nil, err
	case claim != nil && (gone || string(object.GetUID()) != claim.TargetUID):
		return obstacle(v1alpha1.ReasonTargetDeleted, "%s was deleted during the rollout.", r.Spec.Target), nil
	case gone:
		return obstacle(
			v1alpha1.ReasonTargetNotFound,
			"target.name: there is no %s in namespace %s.",
			r.Spec.Target,
			r.Namespace,
		), nil
	}
	return nil, nil
}

// occupied says if a target is being deleted, or is held by another rollout before this one has claimed it.
func occupied(object client.Object, target v1alpha1.Target, claimed bool) *v1alpha1.Cause {
	switch deleting := object.GetDeletionTimestamp() != nil; {
	case deleting && claimed:
		return obstacle(v1alpha1.ReasonTargetDeleted, "%s was deleted during the rollout.", target)
	case deleting:
		return obstacle(v1alpha1.ReasonTargetNotFound, "target.name: %s is being deleted.", target)
	case !claimed && object.GetLabels()[v1alpha1.LabelHold] != "":
		return obstacle(
			v1alpha1.ReasonTargetBusy,
			"target: %s is held by rollout %s. Wait for it or abort it; if it is gone, run `tidegate release %s/%s/%s`.",
			target,
			object.GetAnnotations()[v1alpha1.AnnotationHeldBy],
			object.GetNamespace(),
			target.Kind,
			target.Name,
		)
	}
	return nil
}

func obstacle(reason, format string, args ...any) *v1alpha1.Cause {
	return &v1alpha1.Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
