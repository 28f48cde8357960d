package rollout

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// unhurried is how long a group's next look can wait while one of its members is on the move.
const unhurried = time.Second

// arrivals passes each step of a member on to its group. A look at a group reads all its targets, and can start no
// batch until the last member has arrived, so only that one asks for it at once. Safety does not depend on this.
type arrivals struct {
	groups *queue

	mu sync.Mutex
	// moving has the members that are on the move, by their group.
	moving map[types.NamespacedName]sets.Set[string]
}

func (a *arrivals) note(member *v1alpha1.Rollout, isMoving bool) {
	if member.Spec.Group == "" {
		return
	}
	key := groupKey(member)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case !isMoving:
		a.moving[key].Delete(member.Name)
	case a.moving[key] == nil:
		a.moving[key] = sets.New(member.Name)
	default:
		a.moving[key].Insert(member.Name)
	}
	if len(a.moving[key]) > 0 {
		a.groups.add(key, unhurried)
		return
	}
	delete(a.moving, key)
	a.groups.add(key, 0)
}

func (a *arrivals) forget(group types.NamespacedName) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.moving, group)
}

// waitsForPods reports whether a member that has nothing to write is still short of where its step wants it.
func waitsForPods(step *plan.Step, seen *plan.Observation) bool {
	status := &step.Status
	isReplacing := status.Reason == v1alpha1.ReasonReplacingPods && step.Action.Verb == plan.Advance
	isShort := !seen.Current || seen.UpdatedReady < step.Action.Replicas ||
		seen.Outdated > seen.Size-step.Action.Replicas
	return (isReplacing && isShort) || step.Action.Verb == plan.Revert
}
