package sidecar

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// Fleet is a set with the pods of the namespaces that it reaches.
type Fleet struct {
	*Set
	// Members are the active pods that the set selects.
	Members []Member
	// Others are the rest of the pods in its namespaces. Only budgets need them.
	Others  []*corev1.Pod
	Budgets []policyv1.PodDisruptionBudget
	// Refused says why kube-apiserver has lately refused a change to a pod. Others go ahead of it.
	Refused map[types.UID]string
	// Replicas holds the sizes of Deployments: at least of those that are between two ReplicaSets.
	Replicas map[Workload]int32
	// Kubelets holds kubelet versions by node name: at least for the pods for which KubeletMatters.
	Kubelets map[string]string
	Now      time.Time

	// tallied stands for the members that were passed to Tally, and are not in Members.
	tallied tally
}

// Add takes in a pod of a namespace that the set reaches.
func (f *Fleet) Add(pod *corev1.Pod) {
	if podinfo.Active(pod) && f.Selects(pod) {
		f.Members = append(f.Members, f.Member(pod, f.Kubelets[pod.Spec.NodeName], f.Now))
	} else {
		f.Others = append(f.Others, pod)
	}
}

// Counted reports whether a rollout counts the pod: it can go forward and back in place, and would show the result.
func (f *Fleet) Counted(m *Member) bool {
	goesBothWays := f.Stable != nil && m.Fits(f.Stable) && (f.Next == nil || m.Fits(f.Next))
	return goesBothWays && !m.Dormant && !standsBy(m.Pod)
}

// Size is the number of pods that a rollout's batches are shares of. A Deployment's surge is left
// out: 10% of 20 pods is 2, also while a restart has 25 of them.
func (f *Fleet) Size() (size int32) {
	all := tally{surging: maps.Clone(f.tallied.surging), others: f.tallied.others}
	for i := range f.Members {
		all.addToSize(f, &f.Members[i])
	}
	size = all.others
	for workload, count := range all.surging {
		if replicas, known := f.Replicas[workload]; known {
			count = min(count, replicas)
		}
		size += count
	}
	return size
}

// Counts is how a set's pods stand.
type Counts struct{ Matched, Updated, Updating, NotInjected, NeedsRecreate int32 }

// Unhealthy counts the members in one namespace, or with "" in all, that have a sidecar which is not ready.
func (f *Fleet) Unhealthy(namespace string) int32 { return f.countsIn(namespace).unhealthy }

// Count covers the members in one namespace, or with "" all of them. Updated pods are Normal on the newest revision.
func (f *Fleet) Count(namespace string) Counts { return f.countsIn(namespace).Counts }
