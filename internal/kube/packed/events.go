package packed

import (
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// labelPrefix begins the keys of Tidegate's labels.
const labelPrefix = "tidegate.dev/"

// isMarked reports whether an object can call for work by itself, as a standby pod does whose pool is gone. Any other
// matters only to a rollout, a set, a pool or a policy, whose own first event has it looked at.
func isMarked(object client.Object) bool {
	for key := range object.GetLabels() {
		if strings.HasPrefix(key, labelPrefix) {
			return true
		}
	}
	pod, isPod := object.(*corev1.Pod)
	return isPod && len(sidecar.UnopenedGates(pod)) > 0
}

// addHandler shows a handler the marked objects that are there already, and then every change of any object. To show it
// all would unpack the whole cluster for each handler.
func (s *store[T, P]) addHandler(handler toolscache.ResourceEventHandler) {
	s.notifying.Lock()
	defer s.notifying.Unlock()
	s.handlers = append(s.handlers, handler)
	for _, e := range s.entries {
		if e.isMarked {
			handler.OnAdd(s.use(e), true)
		}
	}
}

// notify needs notifying.
func (s *store[T, P]) notify(c change[T]) {
	if len(s.handlers) == 0 {
		return
	}
	var before, after P
	if c.before != nil {
		before = s.peek(c.before)
	}
	if c.after != nil {
		after = s.peek(c.after)
	}
	for _, handler := range s.handlers {
		switch {
		case before == nil:
			handler.OnAdd(after, false)
		case after == nil:
			handler.OnDelete(toolscache.DeletedFinalStateUnknown{Key: c.before.key().String(), Obj: before})
		default:
			handler.OnUpdate(before, after)
		}
	}
}

// signal tells that a store has been filled.
type signal struct {
	name string
	done chan struct{}
	set  func()
}

func newSignal(name string) *signal {
	done := make(chan struct{})
	return &signal{name: name, done: done, set: sync.OnceFunc(func() { close(done) })}
}

// Name implements toolscache.DoneChecker.
func (s *signal) Name() string { return s.name }

// Done implements toolscache.DoneChecker.
func (s *signal) Done() <-chan struct{} { return s.done }
