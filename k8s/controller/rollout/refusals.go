package rollout

import (
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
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

// note takes in the outcome of a rollout's write.
func (s *refusals) note(r *v1alpha1.Rollout, action plan.Action, err error) {
	key := client.ObjectKeyFromObject(r)
	if err == nil {
		s.forget(key)
		return
	}
	if _, answered := errors.AsType[*apierrors.StatusError](err); !answered {
		return // The write was stale, or did not get through.
	}
	message := fmt.Sprintf("kube-apiserver refused the change to %s: %s", r.Spec.Target, write.WithoutValues(err))
	final := action.Verb == plan.Claim && write.IsRefusal(err)
	s.byRollout.Store(key, refusedWrite{rollout: r.UID, message: message, final: final})
}

// addTo puts a rollout's last refusal into its observation.
func (s *refusals) addTo(seen *plan.Observation, r *v1alpha1.Rollout) {
	value, _ := s.byRollout.Load(client.ObjectKeyFromObject(r))
	last, known := value.(refusedWrite)
	if !known || last.rollout != r.UID {
		return
	}
	if last.final && !seen.Held && seen.Obstacle == nil {
		seen.Obstacle = &v1alpha1.Cause{Reason: v1alpha1.ReasonInvalidChange, Message: last.message + "."}
	} else {
		seen.Blocked = last.message
	}
}

func (s *refusals) forget(key types.NamespacedName) { s.byRollout.Delete(key) }
