package rollout

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/checks"
)

const (
	workers      = 16
	groupWorkers = 4
)

// Options is what the server's operator has set.
type Options struct {
	Checks checks.Options
	// Retention is how long a rollout or a group is kept after it has ended. 0 keeps it for ever.
	Retention time.Duration
	// SystemNamespace is where the platform's policies are.
	SystemNamespace string
}

// environment is what the controllers of rollouts and of groups both have.
type environment struct {
	cache client.Reader
	// kube has no cache.
	kube      client.Client
	statuses  statusWriter
	events    events.EventRecorder
	retention time.Duration
	// systemNamespace is where the platform's policies are.
	systemNamespace string
	arrivals        *arrivals

	// lifetime ends with the controllers, and startedAt is when they began to lead.
	lifetime  context.Context
	startedAt time.Time
	start     sync.Once
}

// queue lets others ask a controller for a look. Before its watch has started it drops that: the controller then
// looks at everything anyway.
type queue struct{ changed atomic.Pointer[watch.Changed] }

func (q *queue) add(key types.NamespacedName, within time.Duration) {
	if changed := q.changed.Load(); changed != nil {
		(*changed)(key, within)
	}
}

// Add runs the controllers in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, o Options) error {
	statuses, err := newStatusWriter(mgr)
	if err != nil {
		return err
	}
	var rolloutQueue, groupQueue queue
	both := &environment{
		arrivals:        &arrivals{groups: &groupQueue, moving: map[types.NamespacedName]sets.Set[string]{}},
		cache:           mgr.GetCache(),
		kube:            kube,
		statuses:        statuses,
		events:          mgr.GetEventRecorder("tidegate"),
		retention:       o.Retention,
		systemNamespace: o.SystemNamespace,
	}
	wakeRollout := func(key types.NamespacedName) { rolloutQueue.add(key, 0) }
	// A check that finishes needs a look at its rollout or group.
	rolloutChecks, err := checks.NewRunner(o.Checks, wakeRollout)
	if err != nil {
		return err
	}
	groupChecks, err := checks.NewRunner(o.Checks, func(key types.NamespacedName) { groupQueue.add(key, 0) })
	if err != nil {
		return err
	}
	return errors.Join(
		loop.Add(mgr, "rollout", workers, both.starting(&rolloutQueue, both.watchRollouts),
			&reconciler{environment: both, checks: rolloutChecks, backlog: newBacklog(wakeRollout)}),
		loop.Add(mgr, "rolloutgroup", groupWorkers, both.starting(&groupQueue, watchGroups),
			&groupReconciler{environment: both, checks: groupChecks}),
	)
}

// starting adds to a watch what must happen before a controller's first reconcile.
func (c *environment) starting(q *queue, begin loop.Watch) loop.Watch {
	return func(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
		c.start.Do(func() {
			c.lifetime = ctx
			c.startedAt = time.Now()
		})
		q.changed.Store(&changed)
		return begin(ctx, informers, changed)
	}
}

func (c *environment) watchRollouts(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	groupChanged := func(object client.Object) {
		for _, member := range object.(*v1alpha1.RolloutGroup).Status.Members {
			changed(client.ObjectKey{Namespace: object.GetNamespace(), Name: member.Rollout}, 0)
		}
	}
	return errors.Join(
		drivers.WatchRollouts(ctx, informers, changed),
		watch.OnChange(ctx, informers, groupChanged, &v1alpha1.RolloutGroup{}),
		c.watchRules(ctx, informers, changed),
	)
}

// watchGroups reports a group when it or one of its members' Rollouts changes. It hears of their targets, their
// rules and whatever is urgent from each member's step.
func watchGroups(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return watch.OnChange(ctx, informers, func(object client.Object) {
		r, isRollout := object.(*v1alpha1.Rollout)
		if !isRollout {
			changed(client.ObjectKeyFromObject(object), 0)
		} else if r.Spec.Group != "" {
			changed(groupKey(r), unhurried)
		}
	}, &v1alpha1.RolloutGroup{}, &v1alpha1.Rollout{})
}

// watchRules reports the live rollouts that a policy's rules may reach, so that they record those while they wait.
func (c *environment) watchRules(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return watch.OnChange(ctx, informers, func(policy client.Object) {
		if !rules.Has(policy.(*v1alpha1.RolloutPolicy)) {
			return
		}
		namespace := policy.GetNamespace()
		if namespace == c.systemNamespace {
			namespace = corev1.NamespaceAll
		}
		var list v1alpha1.RolloutList
		// A cached list fails only while the cache stops.
		_ = informers.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		for i := range list.Items {
			if r := &list.Items[i]; !r.Status.Phase.Ended() {
				changed(client.ObjectKeyFromObject(r), 0)
			}
		}
	}, &v1alpha1.RolloutPolicy{})
}
