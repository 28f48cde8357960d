// Package notify tells webhooks about rollouts and groups: the server's own, and those that policies name. It runs
// beside the controller of rollouts, so a receiver that is down holds none of them up.
package notify

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
	"tidegate.dev/tidegate/k8s/plan/check"
)

const (
	// maxAge is how long news is tried. It also keeps old rollouts from being announced when notifications are
	// first turned on.
	maxAge  = time.Hour
	workers = 4
)

// Options is what the server's operator has set.
type Options struct {
	// Receiver is the server-wide one. It may be nil.
	Receiver *Receiver
	// Prefixes are what a policy's addresses must begin with. Without any, no policy's Secret is read.
	Prefixes check.Prefixes
	// DashboardURL is for the links in the messages of policies.
	DashboardURL string
	// SystemNamespace is where the platform's policies are.
	SystemNamespace string
}

// Validate names the flag that is wrong.
func (o Options) Validate() error {
	if len(o.Prefixes) > 0 && o.DashboardURL != "" && !signed.IsWebURL(o.DashboardURL) {
		return errDashboardURL
	}
	return nil
}

// reconciler decides what to send, and records what was sent. The courier sends it, so no worker waits for a receiver.
type reconciler struct {
	Options
	source  source
	cache   client.Reader
	kube    client.Client
	courier *courier
	tracker tracker

	// These are set before the first reconcile. Lifetime ends with the controller.
	leadingSince time.Time
	lifetime     context.Context
	changed      watch.Changed
}

// Add runs the controller in the manager, for the server-wide receiver only. Kube must have no cache.
//
// Deprecated: Use AddWith.
func Add(mgr manager.Manager, kube client.Client, receiver *Receiver) error {
	return addReconciler(mgr, kube, Options{Receiver: receiver}, nil)
}

// AddWith runs the controller in the manager. Kube must have no cache.
func AddWith(mgr manager.Manager, kube client.Client, o Options) error {
	// It also runs without prefixes, to tell the owner of a policy why nothing comes.
	status, err := addPolicyStatus(mgr, kube, o)
	if err != nil || (o.Receiver == nil && len(o.Prefixes) == 0) {
		return err
	}
	return addReconciler(mgr, kube, o, status)
}

func addReconciler(mgr manager.Manager, kube client.Client, o Options, status *policyStatus) error {
	sender := newCourier(kube, o, status)
	for _, from := range []source{rolloutSource, groupSource} {
		c := &reconciler{Options: o, source: from, cache: mgr.GetCache(), kube: kube, courier: sender}
		if err := loop.Add(mgr, from.controller, workers, c.watch, c); err != nil {
			return err
		}
	}
	return nil
}

func (c *reconciler) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	c.lifetime = ctx
	c.leadingSince = time.Now()
	c.changed = changed
	// Rollouts come first: one that is being deleted may be gone a moment after this leader has begun.
	err := watch.OnChange(ctx, informers, func(object client.Object) {
		r := c.source.asRollout(object)
		if r.Spec.Group != "" {
			return // Its group is what people are told of.
		}
		isTracked := c.tracker.remember(r, time.Now())
		if isTracked {
			changed(client.ObjectKeyFromObject(object), 0)
		}
	}, c.source.newObject())
	if err != nil || len(c.Prefixes) == 0 {
		return err
	}
	return c.watchPolicies(ctx, informers)
}

func (c *reconciler) watchPolicies(ctx context.Context, informers cache.Cache) error {
	// Which policies cover a namespace depends on its labels.
	if _, err := informers.GetInformer(ctx, &corev1.Namespace{}); err != nil {
		return err
	}
	reportCovered := func(policy client.Object) {
		for _, key := range c.tracker.names() {
			if home := policy.GetNamespace(); home == key.Namespace || home == c.SystemNamespace {
				c.changed(key, watch.Debounce)
			}
		}
	}
	return watch.OnDifference(ctx, informers, &v1alpha1.RolloutPolicy{}, watch.SpecsDiffer, reportCovered)
}

// Reconcile looks at every tracked rollout that has had the name.
func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	stored := c.source.newObject()
	if err := c.cache.Get(ctx, key, stored, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	rollouts := c.tracker.current(key, stored.GetUID(), time.Now())
	if len(rollouts) == 0 {
		return reconcile.Result{}, nil
	}
	for _, t := range rollouts {
		r := t.latest.Load()
		audiences, err := c.audiencesOf(ctx, t, r)
		if err != nil {
			return reconcile.Result{}, err
		}
		for _, to := range audiences {
			c.sendNext(t, r, to)
		}
		if r.UID != stored.GetUID() {
			continue // It is gone, so there is nothing to write to.
		}
		if err := c.annotate(ctx, t, r); err != nil {
			return reconcile.Result{}, err
		}
	}
	// Only the age of its news ends the tracking of a rollout.
	return reconcile.Result{RequeueAfter: maxAge}, nil
}

// sendNext starts to send an audience the oldest news that it has yet to get, unless that is under way or must wait.
func (c *reconciler) sendNext(t *tracked, r *v1alpha1.Rollout, to *audience) {
	key := client.ObjectKeyFromObject(r)
	feed := t.feedOf(to, r, c.leadingSince)
	news, retryAt, isDue := feed.begin(r, to, time.Now())
	if !isDue {
		if !retryAt.IsZero() {
			c.changed(key, time.Until(retryAt))
		}
		return
	}
	go func() {
		wait := c.courier.deliver(c.lifetime, to, r, news)
		feed.end(news, wait, time.Now())
		c.changed(key, 0)
	}()
}

// annotate records in a rollout who has been told what.
func (c *reconciler) annotate(ctx context.Context, t *tracked, r *v1alpha1.Rollout) error {
	annotations := t.unwritten(r)
	if len(annotations) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": r.UID, "annotations": annotations}})
	if err != nil {
		return err
	}
	object := c.source.newObject()
	object.SetNamespace(r.Namespace)
	object.SetName(r.Name)
	err = c.kube.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
	if apierrors.IsInvalid(err) {
		return nil // The UID in the patch differs, so a later rollout has the name.
	}
	if err == nil {
		maps.Copy(t.written, annotations)
	}
	return loop.Real(err)
}
