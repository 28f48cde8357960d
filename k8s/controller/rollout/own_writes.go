package rollout

import (
	"context"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/write"
)

// cachePatience is how long a rollout waits for the cache to show its own writes.
const cachePatience = time.Second

// ownWrites remembers what each rollout's last step wrote. A step that is planned from a cache without those writes
// would only be refused, so waiting for them spares kube-apiserver. Safety does not depend on it.
type ownWrites struct{ byRollout sync.Map }

// stepWrites is an executor that remembers what it has stored.
type stepWrites struct {
	executor driver.Executor
	stored   []client.Object
	at       time.Time
}

// startStep returns the executor for a rollout's next step.
func (o *ownWrites) startStep(key types.NamespacedName, executor driver.Executor) *stepWrites {
	step := &stepWrites{executor: executor}
	o.byRollout.Store(key, step)
	return step
}

// cacheIsBehind reports whether a rollout should wait for the cache, and until when at most. The event of the awaited
// write brings the next look sooner.
func (o *ownWrites) cacheIsBehind(
	ctx context.Context, cache client.Reader, key types.NamespacedName,
) (until time.Time, behind bool) {
	value, known := o.byRollout.Load(key)
	if !known {
		return time.Time{}, false
	}
	last := value.(*stepWrites)
	until = last.at.Add(cachePatience)
	return until, time.Now().Before(until) && last.isMissingFrom(ctx, cache)
}

func (o *ownWrites) forget(key types.NamespacedName) { o.byRollout.Delete(key) }

func (s *stepWrites) Do(ctx context.Context, w write.Write) write.Result {
	result := s.executor.Do(ctx, w)
	if result.Stored != nil && !write.IsDryRun(w) {
		s.remember(result.Stored)
	}
	return result
}

func (s *stepWrites) remember(stored client.Object) {
	s.stored = append(s.stored, stored)
	s.at = time.Now()
}

func (s *stepWrites) isMissingFrom(ctx context.Context, cache client.Reader) bool {
	for _, stored := range s.stored {
		cached := reflect.New(reflect.TypeOf(stored).Elem()).Interface().(client.Object)
		if err := cache.Get(ctx, client.ObjectKeyFromObject(stored), cached, client.UnsafeDisableDeepCopy); err != nil {
			continue
		}
		order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), stored.GetResourceVersion())
		if err == nil && order < 0 {
			return true
		}
	}
	return false
}
