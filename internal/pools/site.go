package pools

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// outOfQuotaIndex has the namespace of a ReplicaSet whose pods a quota refuses.
const outOfQuotaIndex = "outOfQuotaIn"

func byQuota(object client.Object) []string {
	if standby.OutOfQuota(object.(*appsv1.ReplicaSet)) {
		return []string{object.GetNamespace()}
	}
	return nil
}

// IsWarm reports whether a rollout asks for standby pods of its own.
func IsWarm(r *v1alpha1.Rollout) bool { return r.Spec.Prewarm || r.Spec.KeepWarm > 0 }

// BeginSite reads a target's pools and standby pods. As it stands, the site is that of a target that is missing.
func BeginSite(
	ctx context.Context, from read.Source, namespace string, target v1alpha1.Target, now time.Time,
) (*standby.Site, error) {
	site := &standby.Site{Now: now}
	var err error
	site.Pools, err = Of(ctx, from, namespace, target)
	if err != nil {
		return nil, err
	}
	site.Standby, err = standbyPodsFor(ctx, from, namespace, target)
	return site, err
}

// PodsOf returns the pods that an owner with that selector controls, in whatever state.
func PodsOf(
	ctx context.Context, from read.Source, owner metav1.Object, selector *metav1.LabelSelector,
) (owned []*corev1.Pod, err error) {
	var pods corev1.PodList
	if err := from.ListOwned(ctx, &pods, owner, selector); err != nil {
		return nil, err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; read.OwnerOf(pod) == owner.GetUID() {
			owned = append(owned, pod)
		}
	}
	return owned, nil
}

// Surround adds to a site what else in its workload's namespace bears on standby pods.
func Surround(ctx context.Context, from read.Source, site *standby.Site, workload metav1.Object) (err error) {
	site.Surroundings, err = LoadSurroundings(ctx, from, workload.GetNamespace())
	if err != nil {
		return err
	}
	site.StarvedNeighbour, err = neighbourOutOfQuota(ctx, from, workload)
	if err != nil {
		return err
	}
	site.Sidecars, err = sidecars.SetsReaching(ctx, from, workload.GetNamespace())
	return err
}

// neighbourOutOfQuota names another workload's ReplicaSet whose pods the namespace's quota refuses, the first by name.
// Only a cache answers this: listing a namespace's ReplicaSets from kube-apiserver would delay every promotion.
func neighbourOutOfQuota(ctx context.Context, from read.Source, own metav1.Object) (first string, err error) {
	if !from.Indexed {
		return "", nil
	}
	var sets appsv1.ReplicaSetList
	outOfQuota := client.MatchingFields{outOfQuotaIndex: own.GetNamespace()}
	err = from.Dependents.List(ctx, &sets, outOfQuota, client.UnsafeDisableDeepCopy)
	for i := range sets.Items {
		if set := &sets.Items[i]; read.OwnerOf(set) != own.GetUID() && (first == "" || set.Name < first) {
			first = set.Name
		}
	}
	return first, err
}
