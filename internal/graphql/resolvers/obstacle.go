package resolvers

import (
	"context"
	"sync"

	"tidegate.dev/tidegate/store"
)

// obstaclesKey holds a *sync.Map from each *store.Workload of a response to its obstacleRead.
type obstaclesKey struct{}

type obstacleRead = func() (*store.RolloutObstacle, error)

// ForOneResponse returns a context in which a workload's canRollOut and obstacle share one read, and so agree.
func ForOneResponse(ctx context.Context) context.Context {
	return context.WithValue(ctx, obstaclesKey{}, &sync.Map{})
}

// readOnce makes the read, unless another field of the same workload in the response has begun its own.
func readOnce(ctx context.Context, w *store.Workload, read obstacleRead) (*store.RolloutObstacle, error) {
	reads, isShared := ctx.Value(obstaclesKey{}).(*sync.Map)
	if !isShared {
		return read()
	}
	first, _ := reads.LoadOrStore(w, sync.OnceValues(read))
	return first.(obstacleRead)()
}

func (f workloadFields) Obstacle(ctx context.Context, w *store.Workload) (*store.RolloutObstacle, error) {
	obstacle, err := readOnce(ctx, w, func() (*store.RolloutObstacle, error) {
		return f.service.Obstacle(ctx, w.Kind, ref(w.Namespace, w.Name))
	})
	return obstacle, f.explain(ctx, err)
}

func (f workloadFields) CanRollOut(ctx context.Context, w *store.Workload) (bool, error) {
	obstacle, err := f.Obstacle(ctx, w)
	return obstacle == nil && err == nil, err
}
