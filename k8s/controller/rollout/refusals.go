package rollout

import (
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/refusal"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/target"
)

// refusals remembers each rollout's last write that kube-apiserver refused, so that the status can
// name it. After a restart the write is simply refused again.
type refusals struct{ byRollout sync.Map }

type refusedWrite struct {
	rollout types.UID
	message string
	// final is true where the new template itself was refused. Trying again would not help.
	final bool
}

func (s *refusals) note(r *v1alpha1.Rollout, action plan.Action, err error) {
	key := client.ObjectKeyFromObject(r)
	_, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		s.forget(key)
	case ok && !errors.Is(err, target.ErrStale):
		s.byRollout.Store(key, refusedWrite{
			rollout: r.UID,
			message: fmt.Sprintf(
				"kube-apiserver refused the change to %s: %s",
				r.Spec.Target,
				target.WithoutValues(err),
			),
			final: action.Verb == plan.Claim && refusal.Is(err),
		})
	}
}

func (s *refusals) show(r *v1alpha1.Rollout, seen *plan.Observation) {
	stored, _ := s.byRollout.Load(client.ObjectKeyFromObject(r))
	switch last, ok := stored.(refusedWrite); {
	case !ok || last.rollout != r.UID:
	case last.final && !seen.Held && seen.Obstacle == nil:
		seen.Obstacle = &v1alpha1.Cause{Reason: v1alpha1.ReasonInvalidChange, Message: last.message + "."}
	default:
		seen.Blocked = last.message
	}
}

func (s *refusals) forget(key types.NamespacedName) { s.byRollout.Delete(key) }
