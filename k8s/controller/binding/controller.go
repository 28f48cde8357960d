// Package binding is the controller of Bindings: it keeps one placement's objects in one member.
package binding

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/loop"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

const (
	workers = 64
	// queueing is how long a binding waits when its member is busy with others.
	queueing = 50 * time.Millisecond
)

// errLater means that there is nothing to report yet.
var errLater = errors.New("later")

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube      client.Client
	members   *member.Members
	revisions *revisions
	// memories has a *memory for each binding.
	memories sync.Map
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, members *member.Members) error {
	c := &reconciler{cache: mgr.GetCache(), kube: kube, members: members, revisions: newRevisions(mgr.GetCache(), kube)}
	return loop.Add(mgr, "binding", workers, c.watch, c)
}

func (c *reconciler) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	allOf := func(cluster string) {
		bindings, _ := placements.BindingsOf(
			ctx,
			read.Cached(informers),
			cluster,
		) // A cached list fails only while the cache stops.
		for i := range bindings {
			changed(client.ObjectKeyFromObject(&bindings[i]), 0)
		}
	}
	c.members.OnChange(allOf)
	c.members.OnObject(func(key types.NamespacedName) { changed(key, 0) })
	return watch.OnChange(ctx, informers, func(object client.Object) {
		if _, isCluster := object.(*v1alpha1.Cluster); isCluster {
			allOf(object.GetName())
		} else {
			changed(client.ObjectKeyFromObject(object), 0)
		}
	}, &v1alpha1.Binding{}, &v1alpha1.Cluster{})
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var b v1alpha1.Binding
	stored, _ := c.memories.LoadOrStore(request.NamespacedName, &memory{})
	d := &delivery{reconciler: c, Binding: &b, memory: stored.(*memory), now: time.Now()}
	if err := c.cache.Get(ctx, request.NamespacedName, &b); apierrors.IsNotFound(err) {
		d.unfollow(request.NamespacedName)
		c.memories.Delete(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil || b.ResourceVersion == d.replaced {
		return reconcile.Result{}, err
	}
	d.stored = b.Status.DeepCopy()
	err := d.deliver(ctx)
	if obstacle, ok := errors.AsType[*plan.Obstacle](err); ok || err == nil {
		plan.Report(&b, obstacle, d.now)
		err = d.save(ctx)
	} else if errors.Is(err, errLater) {
		err = nil
	}
	return loop.Result(d.wakeAt, err)
}

// delivery is one look at a binding. Its stages return a *plan.Obstacle for the status, or an error of the hub.
type delivery struct {
	*reconciler
	*v1alpha1.Binding
	*memory
	stored      *v1alpha1.BindingStatus
	items       []*item
	kept        []keptObject
	now, wakeAt time.Time
}

func (d *delivery) deliver(ctx context.Context) error {
	var cluster v1alpha1.Cluster
	if err := d.cache.Get(ctx, client.ObjectKey{Name: d.Spec.Cluster}, &cluster); err != nil {
		return err
	}
	objects, err := d.render(ctx, &cluster)
	if err != nil {
		return err
	}
	switch state := d.members.State(cluster.Name); {
	case state.Trouble != "":
		return d.unreachable(state.Cause, state.Trouble)
	case state.Connection == nil:
		return errLater
	case d.Spec.State == v1alpha1.BindingScheduled:
		return &plan.Obstacle{
			Reason:  plan.ReasonWaiting,
			Message: "It waits for room within maxSurge and maxUnavailable.",
		}
	default:
		d.renew(d.Binding, state.Connection)
	}
	if failure := d.standingFailure(d.now); failure != nil {
		d.wakeAt = d.retryAt
		return failure
	}
	work, done, ok := d.connection.Use(ctx)
	if !ok {
		d.wakeAt = d.now.Add(queueing)
		return errLater
	}
	defer done()
	err = d.converge(work, objects)
	d.wakeAt = d.remember(err, d.items, d.now, d.wakeAt)
	return err
}

// render returns no objects for a binding that is waiting or being withdrawn.
func (d *delivery) render(ctx context.Context, cluster *v1alpha1.Cluster) ([]*unstructured.Unstructured, error) {
	switch {
	case d.Spec.Revision == "" || d.Spec.State == v1alpha1.BindingScheduled:
		return nil, nil
	case !cluster.Admits(d.Namespace):
		return nil, &plan.Obstacle{
			Reason:  plan.ReasonNotAdmitted,
			Message: fmt.Sprintf("Cluster %s does not admit namespace %s.", cluster.Name, d.Namespace),
		}
	}
	revision, err := d.revisions.get(ctx, d.Binding)
	if err != nil {
		return nil, err
	}
	objects, err := revision.Render(d.Namespace, d.Spec.Overrides)
	if err != nil {
		return nil, &plan.Obstacle{Reason: plan.ReasonOverrideFailed, Message: fmt.Sprintf("%.900v.", err)}
	}
	return objects, nil
}

func (d *delivery) unreachable(cause, trouble string) error {
	message := fmt.Sprintf("Cluster %s is unreachable, and catches up when that ends. %s", d.Spec.Cluster, trouble)
	return &plan.Obstacle{Reason: plan.ReasonUnreachable, Cause: cause, Message: message}
}

// save writes the status if it has changed. The write fails if the spec has.
func (d *delivery) save(ctx context.Context) error {
	if equality.Semantic.DeepEqual(d.stored, &d.Status) {
		return nil
	}
	version := d.ResourceVersion
	if err := d.kube.Status().Update(ctx, d.Binding); err != nil {
		return err
	}
	if d.stored = d.Status.DeepCopy(); d.ResourceVersion != version {
		d.replaced = version
	}
	return nil
}
