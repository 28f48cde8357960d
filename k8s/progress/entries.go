package progress

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// tagOwn marks a set's entry in its own namespace, as opposed to those in its tenants'.
const tagOwn = "own"

// builder makes the entries of an object, and passes each to a function. The publisher writes them to Redis,
// and a reader that cannot use Redis pages through the very same ones. It keeps the sets that it has read, so it is short-lived.
type builder struct {
	source read.Source
	now    time.Time
	// sets holds the sidecar sets that reach each namespace.
	sets     map[string][]*sidecar.Set
	kubelets *sidecars.Kubelets
}

func newBuilder(source read.Source) *builder {
	return &builder{
		source:   source,
		now:      time.Now(),
		sets:     map[string][]*sidecar.Set{},
		kubelets: sidecars.NewKubelets(source),
	}
}

func (b *builder) setsOf(ctx context.Context, namespace string) ([]*sidecar.Set, error) {
	if sets, known := b.sets[namespace]; known {
		return sets, nil
	}
	sets, err := sidecars.SetsReaching(ctx, b.source, namespace)
	b.sets[namespace] = sets
	return sets, err
}

// podSidecars shows a pod in each of Tidegate's sidecar sets.
func (b *builder) podSidecars(ctx context.Context, pod *corev1.Pod) ([]store.PodSidecar, error) {
	sets, setsErr := b.setsOf(ctx, pod.Namespace)
	kubeletVersion, nodeErr := b.kubelets.VersionFor(ctx, pod)
	return sidecarsOf(pod, sets, kubeletVersion, b.now), cmp.Or(setsErr, nodeErr)
}

func (b *builder) pod(
	ctx context.Context,
	collection store.Collection,
	owner client.Object,
	pod podstatus.View,
	keep func(store.Change),
) error {
	object := pod.Object
	sidecars, err := b.podSidecars(ctx, object)
	keep(entry(collection, keyOf(owner.GetNamespace(), owner.GetName(), object.Namespace, object.Name), 0, store.Pod{
		Namespace:   object.Namespace,
		Name:        object.Name,
		Updated:     pod.Updated,
		Ready:       pod.Ready,
		Terminating: object.DeletionTimestamp != nil,
		Revision:    pod.Revision,
		Images:      pod.Images,
		Restarts:    sidecar.Restarts(object),
		Reason:      pod.Reason,
		Node:        object.Spec.NodeName,
		CreatedAt:   object.CreationTimestamp.UTC(),
		Sidecars:    sidecars,
	}))
	return err
}

func (b *builder) pods(
	ctx context.Context,
	collection store.Collection,
	owner client.Object,
	pods []podstatus.View,
	keep func(store.Change),
) (err error) {
	for i := 0; i < len(pods) && err == nil; i++ {
		err = b.pod(ctx, collection, owner, pods[i], keep)
	}
	return err
}

// sidecarSet also enters a platform-wide set under each namespace where it has pods, after that
// namespace's own set of the same name.
func (b *builder) sidecarSet(ctx context.Context, object *v1alpha1.SidecarSet, keep func(store.Change)) error {
	set, tenants := sidecar.NewSet(object), map[string]bool{}
	fleet, err := sidecars.ScanFleet(ctx, b.source, set, b.now, func(m *sidecar.Member) {
		keep(sidecarEntry(keyOf(set.Namespace, set.Name, m.Namespace, m.Name), memberView(m, set)))
		tenants[m.Namespace] = true
	})
	if err != nil {
		return err
	}
	keep(entry(store.SidecarSets, keyOf(set.Namespace, set.Name), versionOf(set), SidecarSetView(fleet, ""), tagOwn))
	delete(tenants, set.Namespace)
	for tenant := range tenants {
		keep(entry(store.SidecarSets, keyOf(tenant, set.Name, set.Namespace), 0, SidecarSetView(fleet, tenant)))
	}
	return nil
}
