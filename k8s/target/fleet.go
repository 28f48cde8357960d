package target

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// LoadFleet reads the pods that a set selects.
func LoadFleet(ctx context.Context, source Source, set *v1alpha1.SidecarSet, now time.Time) (*sidecar.Fleet, error) {
	fleet := &sidecar.Fleet{Set: sidecar.NewSet(set), Now: now}
	return fleet, source.readFleet(ctx, fleet, func(*sidecar.Member) {})
}

// ScanFleet is LoadFleet for a caller who only shows the set. It passes the members to see, which may be nil, and only tallies them.
func ScanFleet(
	ctx context.Context,
	source Source,
	set *sidecar.Set,
	now time.Time,
	see func(*sidecar.Member),
) (*sidecar.Fleet, error) {
	fleet := &sidecar.Fleet{Set: set, Now: now}
	if source.passing = true; see == nil {
		see = func(*sidecar.Member) {}
	}
	return fleet, source.readFleet(ctx, fleet, see)
}

func (s Source) readFleet(ctx context.Context, fleet *sidecar.Fleet, see func(*sidecar.Member)) error {
	if fleet.Stable == nil {
		return nil
	}
	reached, err := s.reached(ctx, fleet.Set)
	if err != nil {
		return err
	}
	scopes := reached
	if !s.indexed && len(reached) > 1 {
		scopes = map[string]bool{"": true} // One request for the cluster costs less than one for each namespace.
	}
	// Only a Deployment whose pods come from two ReplicaSets has a surge.
	hashes, surging := map[sidecar.Workload]string{}, map[sidecar.Workload]bool{}
	kubelets := s.Kubelets()
	var nodeErr error
	take := func(pod *corev1.Pod) {
		if nodeErr != nil || !reached[pod.Namespace] || !sidecar.Active(pod) || !fleet.Selects(pod) {
			return
		}
		var kubeletVersion string
		kubeletVersion, nodeErr = kubelets.VersionFor(ctx, pod)
		m := fleet.Member(pod, kubeletVersion, fleet.Now)
		if see(&m); s.passing {
			fleet.Tally(&m)
		} else {
			fleet.Members = append(fleet.Members, m)
		}
		if workload, hash := sidecar.WorkloadOf(
			pod,
		), pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; workload.Kind == string(
			v1alpha1.KindDeployment,
		) {
			if hashes[workload] = cmp.Or(hashes[workload], hash); hashes[workload] != hash {
				surging[workload] = true
			}
		}
	}
	// Standby pods lack the labels that a set selects on.
	others, _ := labels.NewRequirement(v1alpha1.LabelStandbyPool, selection.DoesNotExist, nil)
	for namespace := range scopes {
		for _, narrow := range []client.ListOption{client.MatchingLabelsSelector{Selector: fleet.Selector().Add(*others)}, client.HasLabels{v1alpha1.LabelStandbyPool}} {
			if err := s.eachPod(ctx, take, client.InNamespace(namespace), narrow); err != nil {
				return err
			}
		}
	}
	if nodeErr != nil {
		return nodeErr
	}
	return s.readReplicas(ctx, fleet, surging)
}

// LoadFleetToUpgrade also reads what the budgets need. Each pod is first passed through latest.
func LoadFleetToUpgrade(
	ctx context.Context,
	source Source,
	set *v1alpha1.SidecarSet,
	now time.Time,
	latest func(*corev1.Pod) *corev1.Pod,
) (*sidecar.Fleet, error) {
	fleet := &sidecar.Fleet{Set: sidecar.NewSet(set), Now: now}
	reached, err := source.reached(ctx, fleet.Set)
	if err != nil {
		return nil, err
	}
	kubelets := source.Kubelets()
	fleet.Kubelets = kubelets.versions
	for namespace := range reached {
		var pods corev1.PodList
		var budgets policyv1.PodDisruptionBudgetList
		for _, list := range []client.ObjectList{&pods, &budgets} {
			if err := source.dependents.List(
				ctx,
				list,
				client.InNamespace(namespace),
				client.UnsafeDisableDeepCopy,
			); err != nil {
				return nil, err
			}
		}
		for i := range pods.Items {
			if _, err := kubelets.VersionFor(ctx, &pods.Items[i]); err != nil {
				return nil, err
			}
			fleet.Add(latest(&pods.Items[i]))
		}
		fleet.Budgets = append(fleet.Budgets, budgets.Items...)
	}
	workloads := map[sidecar.Workload]bool{}
	for _, m := range fleet.Members {
		workloads[sidecar.WorkloadOf(m.Pod)] = true
	}
	return fleet, source.readReplicas(ctx, fleet, workloads)
}

func (s Source) reached(ctx context.Context, set *sidecar.Set) (map[string]bool, error) {
	if set.Spec.NamespaceSelector == nil {
		return map[string]bool{set.Namespace: true}, nil
	}
	var namespaces corev1.NamespaceList
	err := s.dependents.List(ctx, &namespaces, client.UnsafeDisableDeepCopy)
	reached := map[string]bool{}
	for i := range namespaces.Items {
		if set.Reaches(&namespaces.Items[i]) {
			reached[namespaces.Items[i].Name] = true
		}
	}
	return reached, err
}

// readReplicas reads the sizes of the Deployments among the workloads.
func (s Source) readReplicas(ctx context.Context, fleet *sidecar.Fleet, workloads map[sidecar.Workload]bool) error {
	fleet.Replicas = map[sidecar.Workload]int32{}
	for workload := range workloads {
		if workload.Kind == string(v1alpha1.KindDeployment) {
			var deployment appsv1.Deployment
			if err := s.dependents.Get(
				ctx,
				client.ObjectKey{Namespace: workload.Namespace, Name: workload.Name},
				&deployment,
				client.UnsafeDisableDeepCopy,
			); err == nil {
				fleet.Replicas[workload] = *deployment.Spec.Replicas
			} else if client.IgnoreNotFound(
				err,
			) != nil {
				return err
			}
		}
	}
	return nil
}

// sidecarSets returns the sets of a namespace, and all the platform-wide ones.
func sidecarSets(ctx context.Context, source Source, namespace string) (sets []*v1alpha1.SidecarSet, err error) {
	scopes := [][]client.ListOption{nil}
	if source.indexed {
		scopes = [][]client.ListOption{
			{client.MatchingFields{scopeIndex: namespace}},
			{client.MatchingFields{scopeIndex: everywhere}},
		}
	}
	for _, scope := range scopes {
		var list v1alpha1.SidecarSetList
		if err := source.dependents.List(ctx, &list, append(scope, client.UnsafeDisableDeepCopy)...); err != nil {
			return nil, err
		}
		for i := range list.Items {
			if set := &list.Items[i]; scopeOf(set) == namespace || scopeOf(set) == everywhere {
				sets = append(sets, set)
			}
		}
	}
	return sets, nil
}

// SidecarSetsReaching returns the sets that apply to a namespace, in order of key.
func SidecarSetsReaching(ctx context.Context, source Source, namespace string) ([]*sidecar.Set, error) {
	objects, err := sidecarSets(ctx, source, namespace)
	var labelled corev1.Namespace
	if labelled.Name = namespace; err == nil &&
		slices.ContainsFunc(objects, func(set *v1alpha1.SidecarSet) bool { return set.Status.PlatformWide }) {
		err = client.IgnoreNotFound(source.dependents.Get(ctx, client.ObjectKey{Name: namespace}, &labelled))
	}
	var sets []*sidecar.Set
	for _, object := range objects {
		if set := sidecar.NewSet(object); set.Reaches(&labelled) {
			sets = append(sets, set)
		}
	}
	slices.SortFunc(sets, func(a, b *sidecar.Set) int { return strings.Compare(a.Key(), b.Key()) })
	return sets, err
}

func scopeOf(set *v1alpha1.SidecarSet) string {
	if set.Spec.NamespaceSelector != nil && set.Status.PlatformWide {
		return everywhere
	}
	return set.Namespace
}
