package entry

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// Builder makes the entries that need further reads, such as those of an object's pods. It keeps the sidecar sets and
// the nodes that it has read, so it is for one request or one pass of the publisher.
type Builder struct {
	Source read.Source
	Now    time.Time

	// sets holds the sidecar sets that reach each namespace.
	sets     map[string][]*sidecar.Set
	kubelets *sidecars.Kubelets
}

// NewBuilder returns a builder that shows objects as they are at now.
func NewBuilder(source read.Source, now time.Time) *Builder {
	return &Builder{
		Source:   source,
		Now:      now,
		sets:     map[string][]*sidecar.Set{},
		kubelets: sidecars.NewKubelets(source),
	}
}

func (b *Builder) setsReaching(ctx context.Context, namespace string) ([]*sidecar.Set, error) {
	if sets, known := b.sets[namespace]; known {
		return sets, nil
	}
	sets, err := sidecars.SetsReaching(ctx, b.Source, namespace)
	b.sets[namespace] = sets
	return sets, err
}

// PodSidecars shows a pod in each of Tidegate's sidecar sets.
func (b *Builder) PodSidecars(ctx context.Context, pod *corev1.Pod) ([]store.PodSidecar, error) {
	sets, setsErr := b.setsReaching(ctx, pod.Namespace)
	kubeletVersion, nodeErr := b.kubelets.VersionFor(ctx, pod)
	return view.PodSidecars(pod, sets, kubeletVersion, b.Now), cmp.Or(setsErr, nodeErr)
}

// Pod makes the entry of one pod in the list of its owner, which is a rollout or a pool.
func (b *Builder) Pod(
	ctx context.Context, collection store.Collection, owner client.Object, pod podstatus.View, add Sink,
) error {
	podSidecars, err := b.PodSidecars(ctx, pod.Object)
	if err != nil {
		return err
	}
	key := Key(owner.GetNamespace(), owner.GetName(), pod.Object.Namespace, pod.Object.Name)
	add(New(collection, key, 0, view.Pod(pod, podSidecars)))
	return nil
}

// Pods calls Pod for each of the pods.
func (b *Builder) Pods(
	ctx context.Context, collection store.Collection, owner client.Object, pods []podstatus.View, add Sink,
) error {
	for _, pod := range pods {
		if err := b.Pod(ctx, collection, owner, pod, add); err != nil {
			return err
		}
	}
	return nil
}

// Pool makes the entries of a pool and of its standby pods.
func (b *Builder) Pool(ctx context.Context, pool *v1alpha1.StandbyPool, add Sink) error {
	pods, err := pools.Pods(ctx, b.Source, pool)
	if err != nil {
		return err
	}
	if err := b.Pods(ctx, store.PoolPods, pool, pods, add); err != nil {
		return err
	}
	add(Simple(pool))
	return nil
}

// SidecarSet makes the entries of a set and of its pods. A platform-wide set also gets an entry in each other
// namespace where it has pods, which counts only those.
func (b *Builder) SidecarSet(ctx context.Context, object *v1alpha1.SidecarSet, add Sink) error {
	set := sidecar.NewSet(object)
	tenants := map[string]bool{}
	fleet, err := sidecars.ScanFleet(ctx, b.Source, set, b.Now, func(m *sidecar.Member) {
		add(SidecarPod(Key(set.Namespace, set.Name, m.Namespace, m.Name), view.SidecarMember(m, set)))
		tenants[m.Namespace] = true
	})
	if err != nil {
		return err
	}
	add(SidecarSet(view.SidecarSet(fleet, "")))
	delete(tenants, set.Namespace)
	for tenant := range tenants {
		add(SidecarSet(view.SidecarSet(fleet, tenant)))
	}
	return nil
}
