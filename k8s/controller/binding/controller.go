// Package binding is the controller of Bindings: it keeps one placement's objects in one member.
//
// The I/O is in controller.go and revisions.go for the hub, and in sync.go and prune.go for the member. The other
// files have the rules that decide, which do no I/O.
package binding

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

const workers = 64

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube      client.Client
	members   *member.Members
	revisions *revisionCache
	// states has a *state for each binding. Only the worker that has the binding uses it.
	states sync.Map
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, members *member.Members) error {
	c := &reconciler{
		cache:     mgr.GetCache(),
		kube:      kube,
		members:   members,
		revisions: newRevisionCache(mgr.GetCache(), kube),
	}
	return loop.Add(mgr, "binding", workers, c.watch, c)
}

func (c *reconciler) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	clusterChanged := func(cluster string) {
		// A cached list fails only while the cache stops.
		bindings, _ := placements.BindingsOf(ctx, read.Cached(informers), cluster)
		for i := range bindings {
			changed(client.ObjectKeyFromObject(&bindings[i]), 0)
		}
	}
	c.members.OnChange(clusterChanged)
	c.members.OnObject(func(binding types.NamespacedName) { changed(binding, 0) })
	return watch.OnChange(ctx, informers, func(object client.Object) {
		if _, isCluster := object.(*v1alpha1.Cluster); isCluster {
			clusterChanged(object.GetName())
		} else {
			changed(client.ObjectKeyFromObject(object), 0)
		}
	}, &v1alpha1.Binding{}, &v1alpha1.Cluster{})
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var b v1alpha1.Binding
	err := c.cache.Get(ctx, request.NamespacedName, &b)
	if apierrors.IsNotFound(err) {
		c.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	remembered := c.stateOf(request.NamespacedName)
	if b.ResourceVersion == remembered.replacedVersion {
		return reconcile.Result{}, nil // The cache has yet to show our last write.
	}
	now := time.Now()
	in, err := c.gather(ctx, &b)
	if err != nil {
		return loop.Result(time.Time{}, err)
	}

	s := &syncer{hub: c.kube, binding: &b, storedStatus: b.Status.DeepCopy(), state: remembered, now: now}
	err = s.sync(ctx, in)
	if errors.Is(err, errNothingToReport) {
		return loop.Result(s.wakeAt, nil)
	}
	obstacle, isObstacle := errors.AsType[*plan.Obstacle](err)
	if err != nil && !isObstacle {
		return loop.Result(s.wakeAt, err)
	}

	plan.Report(&b, obstacle, now)
	err = s.saveStatus(ctx)
	return loop.Result(s.wakeAt, err)
}

// gather reads what the hub knows about a binding. It sends nothing to the member.
func (c *reconciler) gather(ctx context.Context, b *v1alpha1.Binding) (inputs, error) {
	in := inputs{binding: b, cluster: &v1alpha1.Cluster{}}
	if err := c.cache.Get(ctx, client.ObjectKey{Name: b.Spec.Cluster}, in.cluster); err != nil {
		return inputs{}, err
	}
	if wantsObjects(b) && in.cluster.Admits(b.Namespace) {
		revision, err := c.revisions.get(ctx, b)
		if err != nil {
			return inputs{}, err
		}
		in.revision = revision
	}
	in.member = c.members.State(b.Spec.Cluster)
	return in, nil
}

func (c *reconciler) stateOf(binding types.NamespacedName) *state {
	stored, _ := c.states.LoadOrStore(binding, &state{})
	return stored.(*state)
}

// forget drops the state of a binding that is gone, and ends its watches in the member.
func (c *reconciler) forget(binding types.NamespacedName) {
	if connection := c.stateOf(binding).connection; connection != nil {
		connection.Follow(binding, nil)
	}
	c.states.Delete(binding)
}
