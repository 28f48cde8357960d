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

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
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
	// lifetime is the controller's own, since a connection outlives the reconcile that starts it.
	lifetime context.Context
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
		// A cached list fails only while the cache stops.
		_ = informers.List(ctx, &clusters, client.UnsafeDisableDeepCopy)
		for i := range clusters.Items {
			if clusters.Items[i].Spec.SecretName == object.GetName() {
				report(clusters.Items[i].Name)
			}
		}
	}, &v1alpha1.Cluster{}, &corev1.Secret{})
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var cluster v1alpha1.Cluster
	var connectErr error
	err := c.cache.Get(ctx, request.NamespacedName, &cluster)
	switch {
	case apierrors.IsNotFound(err):
		c.members.Forget(request.Name)
	case err != nil:
		return reconcile.Result{}, err // Without the Cluster, the Secret in use would be swept too.
	default:
		connectErr = c.connect(ctx, &cluster)
	}
	wakeAt, sweepErr := c.sweepSecrets(ctx, request.Name, cluster.Spec.SecretName)
	return loop.Result(wakeAt, errors.Join(loop.Real(connectErr), loop.Real(sweepErr)))
}

// connect keeps the member connected with its present kubeconfig, and reports how that goes.
func (c *reconciler) connect(ctx context.Context, cluster *v1alpha1.Cluster) error {
	kubeconfig, err := c.readKubeconfig(ctx, cluster)
	if err != nil {
		return err
	}
	c.members.Register(c.lifetime, cluster.Name, kubeconfig)
	status := statusOf(cluster, c.members.State(cluster.Name), time.Now())
	if equality.Semantic.DeepEqual(&cluster.Status, status) {
		return nil
	}
	cluster.Status = *status
	return c.kube.Status().Update(ctx, cluster)
}

// readKubeconfig returns nil if the cluster's Secret is missing.
func (c *reconciler) readKubeconfig(ctx context.Context, cluster *v1alpha1.Cluster) ([]byte, error) {
	var secret corev1.Secret
	key := types.NamespacedName{Namespace: c.systemNamespace, Name: cluster.Spec.SecretName}
	err := c.cache.Get(ctx, key, &secret)
	if apierrors.IsNotFound(err) {
		err = c.kube.Get(ctx, key, &secret) // The cache may have the Cluster before its Secret.
	}
	return secret.Data[v1alpha1.KubeconfigKey], client.IgnoreNotFound(err)
}

// statusOf returns the cluster's status for a member's state. Until the first answer or failure it stays as it is.
func statusOf(cluster *v1alpha1.Cluster, state member.State, now time.Time) *v1alpha1.ClusterStatus {
	status := cluster.Status.DeepCopy()
	if state == (member.State{}) {
		return status
	}
	status.ObservedGeneration = cluster.Generation
	status.Server = state.Server
	status.KubernetesVersion = cmp.Or(state.Version, status.KubernetesVersion)
	status.Cause = state.Cause

	reachable := state.Connection != nil
	reason := "Unreachable"
	if reachable {
		reason = v1alpha1.ConditionReachable
	}
	conditions := condition.Writer{Into: &status.Conditions, Generation: cluster.Generation, Now: now}
	conditions.Set(v1alpha1.ConditionReachable, reachable, reason, state.Trouble)
	return status
}
