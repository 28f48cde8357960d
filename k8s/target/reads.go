package target

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/deployment/site"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// Source is where a target is read from.
type Source struct{ from read.Source }

// Live reads from kube-apiserver.
func Live(reader client.Reader) Source { return Source{read.Live(reader)} }

// Cached reads from a cache that Index has prepared.
func Cached(cache client.Reader) Source { return Source{read.Cached(cache)} }

// WithLiveTarget reads the target itself from kube-apiserver, and the rest as before.
func (s Source) WithLiveTarget(reader client.Reader) Source {
	return Source{s.from.WithLiveTarget(reader)}
}

// EachPod lists pods from kube-apiserver a page at a time.
func EachPod(ctx context.Context, reader client.Reader, each func(*corev1.Pod), options ...client.ListOption) error {
	return read.EachPod(ctx, reader, each, options...)
}

// CountPods counts a namespace's pods by reading one.
func CountPods(ctx context.Context, reader client.Reader, namespace string) (int64, error) {
	return read.CountPods(ctx, reader, namespace)
}

// LoadFleet reads the pods that a set selects.
func LoadFleet(ctx context.Context, source Source, set *v1alpha1.SidecarSet, now time.Time) (*sidecar.Fleet, error) {
	return sidecars.LoadFleet(ctx, source.from, set, now)
}

// ScanFleet is LoadFleet for a caller who only shows the set.
func ScanFleet(
	ctx context.Context, source Source, set *sidecar.Set, now time.Time, see func(*sidecar.Member),
) (*sidecar.Fleet, error) {
	return sidecars.ScanFleet(ctx, source.from, set, now, see)
}

// LoadFleetToUpgrade also reads what the budgets need. Each pod is first passed through latest.
func LoadFleetToUpgrade(
	ctx context.Context, source Source, set *v1alpha1.SidecarSet, now time.Time, latest func(*corev1.Pod) *corev1.Pod,
) (*sidecar.Fleet, error) {
	return sidecars.LoadFleetToUpgrade(ctx, source.from, set, now, latest)
}

// SidecarSetsReaching returns the sets that apply to a namespace, in order of key.
func SidecarSetsReaching(ctx context.Context, source Source, namespace string) ([]*sidecar.Set, error) {
	return sidecars.SetsReaching(ctx, source.from, namespace)
}

// Refusal says why a spec is not valid.
type Refusal sidecars.Refusal

// CheckSidecarSet returns a refusal if the set would make pods invalid.
func CheckSidecarSet(
	ctx context.Context, kube client.Client, set *v1alpha1.SidecarSet, systemNamespace string,
) (*Refusal, error) {
	refusal, err := sidecars.Check(ctx, kube, set, systemNamespace)
	return (*Refusal)(refusal), err
}

// LoadPlacement reads a placement's bindings, and all the clusters.
func LoadPlacement(
	ctx context.Context, bindingsFrom, clustersFrom client.Reader, p *v1alpha1.Placement, now time.Time,
) (*placement.Fleet, error) {
	return placements.LoadFleet(ctx, bindingsFrom, clustersFrom, p, now)
}

// BindingsOf returns a cluster's bindings in all namespaces. They must not be changed.
func BindingsOf(ctx context.Context, source Source, cluster string) ([]v1alpha1.Binding, error) {
	return placements.BindingsOf(ctx, source.from, cluster)
}

// LoadSite reads what bears on a Deployment's standby pods.
func LoadSite(ctx context.Context, source Source, key types.NamespacedName, now time.Time) (*standby.Site, error) {
	return site.Load(ctx, source.from, key, now)
}

// LoadSurroundings reads what selects pods in a namespace.
func LoadSurroundings(ctx context.Context, source Source, namespace string) (standby.Surroundings, error) {
	return pools.LoadSurroundings(ctx, source.from, namespace)
}

// WarmRules returns the condition RulesDiffer of a rollout that has standby pods, or else nothing.
func WarmRules(ctx context.Context, source Source, r *v1alpha1.Rollout) ([]metav1.Condition, error) {
	return site.WarmRules(ctx, source.from, r)
}

// PoolsOf returns the pools that name a Deployment.
func PoolsOf(ctx context.Context, source Source, key types.NamespacedName) ([]v1alpha1.StandbyPool, error) {
	return pools.Of(ctx, source.from, key.Namespace, v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: key.Name})
}

// PoolPods returns a pool's standby pods, in no order.
func PoolPods(ctx context.Context, source Source, pool *v1alpha1.StandbyPool) ([]Pod, error) {
	views, err := pools.Pods(ctx, source.from, pool)
	return podsOf(views), err
}
