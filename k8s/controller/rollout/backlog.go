package rollout

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// maxBacklog is how many of a namespace's rollouts may be waiting for Kubernetes before no further one starts.
const maxBacklog = 100

// backlog keeps one namespace from filling the queues of Kubernetes' own controllers, which serve all teams in order of
// arrival. Behind 500 rollouts, each step of another team's would wait for a step of every one of those.
//
// It delays only the start of a rollout, and only while Kubernetes is behind. Safety does not depend on it.
type backlog struct {
	// wake asks for a look at a rollout whose turn has come.
	wake func(types.NamespacedName)

	mu          sync.Mutex
	byNamespace map[string]*namespaceBacklog
}

type namespaceBacklog struct {
	// places has the rollouts whose last write Kubernetes has yet to act on, and those about to make their first.
	places sets.Set[string]
	// line has those that wait for a place, the longest first.
	line []string
}

func newBacklog(wake func(types.NamespacedName)) *backlog {
	return &backlog{wake: wake, byNamespace: map[string]*namespaceBacklog{}}
}

// needsPlace is true for a step that starts a rollout of a Deployment, unless that may be the answer to an incident, or
// belongs to a group, which takes all its targets together. An intercepted change has started a pod already, and must
// complete its hold before an abort can take that back.
func needsPlace(r *v1alpha1.Rollout, seen *plan.Observation, action plan.Action) bool {
	spec := &r.Spec
	goesBack := spec.UndoOf != "" || spec.ToRevision != 0 || seen.TemplateReverted || r.Status.Rollback != nil
	isExempt := goesBack || spec.Supersede || seen.TakesOver || spec.Group != ""
	return action.Verb == plan.Claim && seen.CanLag && !isExempt
}

// keepsPlace is true for a rollout with nothing to write that waits for Kubernetes. That may never catch up, as when
// admission refuses the new ReplicaSet. So the place is given up when the deadline pauses the rollout, or someone does.
func keepsPlace(r *v1alpha1.Rollout, seen *plan.Observation) bool {
	return seen.Lags && r.Status.Phase != v1alpha1.PhasePaused
}

// takePlace reports whether a rollout may start. If not, it is woken once it may.
func (b *backlog) takePlace(key types.NamespacedName) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := b.of(key.Namespace)
	if n.places.Has(key.Name) || len(n.places) < maxBacklog {
		n.places.Insert(key.Name)
		return true
	}
	if !slices.Contains(n.line, key.Name) {
		n.line = append(n.line, key.Name)
	}
	return false
}

// note takes in whether a rollout waits for Kubernetes, after any step in which it was not refused a place.
func (b *backlog) note(key types.NamespacedName, lags bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := b.of(key.Namespace)
	n.line = slices.DeleteFunc(n.line, func(name string) bool { return name == key.Name })
	if lags {
		n.places.Insert(key.Name)
		return
	}
	n.places.Delete(key.Name)
	if len(n.places) < maxBacklog && len(n.line) > 0 {
		next := n.line[0]
		n.line = n.line[1:]
		n.places.Insert(next)
		b.wake(types.NamespacedName{Namespace: key.Namespace, Name: next})
	}
	if len(n.places) == 0 {
		delete(b.byNamespace, key.Namespace)
	}
}

func (b *backlog) of(namespace string) *namespaceBacklog {
	if b.byNamespace[namespace] == nil {
		b.byNamespace[namespace] = &namespaceBacklog{places: sets.New[string]()}
	}
	return b.byNamespace[namespace]
}
