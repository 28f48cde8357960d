// Package cluster is the controller of Clusters: it connects to each, and reports whether it answers.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/loop"
	"tidegate.dev/tidegate/k8s/member"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

const workers = 4

type reconciler struct {
	cache client.Reader
	// kube has no cache.
	kube            client.Client
	members         *member.Members
	systemNamespace string
	lifetime        context.Context
}

// Add runs the controller in the manager, whose cache has the system namespace's Secrets. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, members *member.Members, systemNamespace string) error {
	c := &reconciler{cache: mgr.GetCache(), kube: kube, members: members, systemNamespace: systemNamespace}
	return loop.Add(mgr, "cluster", workers, c.watch, c)
}

func (c *reconciler) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	c.lifetime = ctx
	report := func(name string) { changed(types.NamespacedName{Name: name}, 0) }
	c.members.OnChange(report)
	return watch.OnChange(ctx, informers, func(object client.Object) {
		if _, isCluster := object.(*v1alpha1.Cluster); isCluster {
			report(object.GetName())
			return
		}
		if name := object.GetLabels()[v1alpha1.LabelCluster]; name != "" {
			report(name)
		}
		var clusters v1alpha1.ClusterList
		_ = informers.List(
			ctx,
			&clusters,
			client.UnsafeDisableDeepCopy,
		) // A cached list fails only while the cache stops.
		for i := range clusters.Items {
			if clusters.Items[i].Spec.SecretName == object.GetName() {
				report(clusters.Items[i].Name)
			}
		}
	}, &v1alpha1.Cluster{}, &corev1.Secret{})
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var cluster v1alpha1.Cluster
	err := c.cache.Get(ctx, request.NamespacedName, &cluster)
	switch {
	case apierrors.IsNotFound(err):
		c.members.Forget(request.Name)
		err = nil
	case err == nil:
		err = c.connect(ctx, &cluster)
	}
	wakeAt, unswept := c.sweep(ctx, request.Name, &cluster)
	return loop.Result(wakeAt, errors.Join(loop.Real(err), loop.Real(unswept)))
}

func (c *reconciler) connect(ctx context.Context, cluster *v1alpha1.Cluster) error {
	var secret corev1.Secret
	key := types.NamespacedName{Namespace: c.systemNamespace, Name: cluster.Spec.SecretName}
	err := c.cache.Get(ctx, key, &secret)
	if apierrors.IsNotFound(err) {
		err = c.kube.Get(ctx, key, &secret)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	c.members.Register(c.lifetime, cluster.Name, secret.Data[v1alpha1.KubeconfigKey])
	state := c.members.State(cluster.Name)
	if state == (member.State{}) {
		return nil
	}
	stored, status, reason := cluster.Status.DeepCopy(), &cluster.Status, "Unreachable"
	if state.Connection != nil {
		reason = v1alpha1.ConditionReachable
	}
	status.ObservedGeneration, status.Server, status.KubernetesVersion = cluster.Generation, state.Server, cmp.Or(
		state.Version,
		status.KubernetesVersion,
	)
	status.Cause = state.Cause
	condition.Writer{
		Into:       &status.Conditions,
		Generation: cluster.Generation,
		Now:        time.Now(),
	}.Set(
		v1alpha1.ConditionReachable,
		state.Connection != nil,
		reason,
		state.Trouble,
	)
	if equality.Semantic.DeepEqual(stored, status) {
		return nil
	}
	return c.kube.Status().Update(ctx, cluster)
}
