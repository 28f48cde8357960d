package loop

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// queue is a controller's. Namespaces take turns in it, and a reconcile also settles a request that was to come later.
// client-go's own would make that one all the same, which would add half as many again.
type queue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]

	mu      sync.Mutex
	delayed map[reconcile.Request]delay
}

type delay struct {
	until time.Time
	timer *time.Timer
}

func newQueue(
	name string, backoff workqueue.TypedRateLimiter[reconcile.Request],
) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	ready := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{
		Name:  name,
		Queue: &byNamespace{waiting: map[string][]reconcile.Request{}},
	})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(
		workqueue.TypedDelayingQueueConfig[reconcile.Request]{Name: name, Queue: ready})
	limited := workqueue.NewTypedRateLimitingQueueWithConfig(
		backoff, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{DelayingQueue: delaying})
	return &queue{TypedRateLimitingInterface: limited, delayed: map[reconcile.Request]delay{}}
}

// AddAfter keeps the earlier of two delays.
func (q *queue) AddAfter(request reconcile.Request, after time.Duration) {
	if after <= 0 {
		q.Add(request)
		return
	}
	until := time.Now().Add(after)
	q.mu.Lock()
	defer q.mu.Unlock()
	if other, isDelayed := q.delayed[request]; isDelayed && !until.Before(other.until) {
		return
	}
	q.cancel(request)
	q.delayed[request] = delay{until: until, timer: time.AfterFunc(after, func() { q.Add(request) })}
}

// Get cancels the request's delay. The reconcile that follows sees all that was known when that was asked for.
func (q *queue) Get() (_ reconcile.Request, shutdown bool) {
	request, shutdown := q.TypedRateLimitingInterface.Get()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cancel(request)
	return request, shutdown
}

// ShutDown stops the timers, some of which would run for weeks.
func (q *queue) ShutDown() {
	q.TypedRateLimitingInterface.ShutDown()
	q.mu.Lock()
	defer q.mu.Unlock()
	for request := range q.delayed {
		q.cancel(request)
	}
}

func (q *queue) cancel(request reconcile.Request) {
	if pending, isDelayed := q.delayed[request]; isDelayed {
		pending.timer.Stop()
		delete(q.delayed, request)
	}
}
