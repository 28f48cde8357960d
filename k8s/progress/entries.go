package progress

import (
	"context"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/target"
	"tidegate.dev/tidegate/store"
)

// tagOwn marks a set's entry in its own namespace, as opposed to those in its tenants'.
const tagOwn = "own"

// builder makes the entries of an object, and passes each to a function. The publisher writes them to Redis,
// and a reader that cannot use Redis pages through the very same ones. It keeps the sets that it has read, so it is short-lived.
type builder struct {
	source target.Source
	now    time.Time
	// sets holds the sidecar sets that reach each namespace.
	sets map[string][]*sidecar.Set
}

func newBuilder(source target.Source) *builder {
	return &builder{source: source, now: time.Now(), sets: map[string][]*sidecar.Set{}}
}

func (b *builder) setsOf(ctx context.Context, namespace string) ([]*sidecar.Set, error) {
	if sets, known := b.sets[namespace]; known {
		return sets, nil
	}
	sets, err := target.SidecarSetsReaching(ctx, b.source, namespace)
	b.sets[namespace] = sets
	return sets, err
}

func (b *builder) pod(ctx context.Context, collection store.Collection, owner client.Object, pod target.Pod, keep func(store.Change)) error {
	object := pod.Object
	sets, err := b.setsOf(ctx, object.Namespace)
	keep(entry(collection, keyOf(owner.GetNamespace(), owner.GetName(), object.Namespace, object.Name), 0, store.Pod{
		Namespace: object.Namespace, Name: object.Name, Updated: pod.Updated, Ready: pod.Ready, Terminating: object.DeletionTimestamp != nil,
		Revision: pod.Revision, Images: pod.Images, Restarts: sidecar.Restarts(object), Reason: pod.Reason, Node: object.Spec.NodeName,
		CreatedAt: object.CreationTimestamp.UTC(), Sidecars: sidecarsOf(object, sets, b.now),
	}))
	return err
}

func (b *builder) pods(ctx context.Context, collection store.Collection, owner client.Object, pods []target.Pod, keep func(store.Change)) (err error) {
	for i := 0; i < len(pods) && err == nil; i++ {
		err = b.pod(ctx, collection, owner, pods[i], keep)
	}
	return err
}

// sidecarSet also enters a platform-wide set under each namespace where it has pods, after that
// namespace's own set of the same name.
func (b *builder) sidecarSet(ctx context.Context, object *v1alpha1.SidecarSet, keep func(store.Change)) error {
	set, tenants := sidecar.NewSet(object), map[string]bool{}
	fleet, err := target.ScanFleet(ctx, b.source, set, b.now, func(m *sidecar.Member) {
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

func sidecarEntry(key string, view store.PodSidecar) store.Change {
	return entry(store.SidecarPods, key, 0, view, sidecarTag(view.State, nil), sidecarTag("", &view.Injected), sidecarTag(view.State, &view.Injected))
}

func sidecarTag(state store.SidecarState, injected *bool) string {
	if injected == nil {
		return string(state)
	}
	return string(state) + "+" + strconv.FormatBool(*injected)
}
