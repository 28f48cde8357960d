package standby

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// Site is one Deployment, with all that bears on its standby pods. Planning changes nothing in it.
type Site struct {
	// Deployment is nil if there is none.
	Deployment *appsv1.Deployment
	// Stable is its template, or during a rollout the previous one.
	Stable *corev1.PodTemplateSpec
	Sets   []ReplicaSet
	// Standby holds the standby pods of every pool and rollout.
	Standby []*corev1.Pod

	Pools []v1alpha1.StandbyPool
	// Rollout is the one that holds the Deployment, and Next its new template. Both may be nil.
	Rollout *v1alpha1.Rollout
	Next    *corev1.PodTemplateSpec

	// StarvedNeighbour names a ReplicaSet of another Deployment for which a quota has no room.
	StarvedNeighbour string

	// Admissions has the outcomes of Trials, by key. Without one, admission is taken to change nothing.
	Admissions map[string]Admission
	// Parts has the paths of each standby pod's containers, volumes and so on, as in Admission.AddedParts.
	Parts map[types.UID]sets.Set[string]

	Surroundings
	Sidecars []*sidecar.Set
	Now      time.Time
}

// ReplicaSet is one of the Deployment's, with its pods.
type ReplicaSet struct {
	*appsv1.ReplicaSet
	Pods []*corev1.Pod
}

// missing returns how many pods the ReplicaSet lacks.
func (set ReplicaSet) missing() int32 {
	missing := *set.Spec.Replicas
	for _, pod := range set.Pods {
		if podinfo.Active(pod) {
			missing--
		}
	}
	return missing
}

// lacksOwnPods is true while the Deployment has too few pods. Those come before standby pods, also for a quota.
func (s *Site) lacksOwnPods() bool {
	return slices.ContainsFunc(s.Sets, func(set ReplicaSet) bool { return set.missing() > 0 })
}

// Pool returns the pool that serves the Deployment: of several, the oldest.
func (s *Site) Pool() *v1alpha1.StandbyPool {
	isDeleted := func(pool v1alpha1.StandbyPool) bool { return pool.DeletionTimestamp != nil }
	pools := slices.DeleteFunc(slices.Clone(s.Pools), isDeleted)
	if len(pools) == 0 {
		return nil
	}
	return new(slices.MinFunc(pools, func(a, b v1alpha1.StandbyPool) int {
		return cmp.Or(
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(b.Status.Standby, a.Status.Standby),
			strings.Compare(a.Name, b.Name),
		)
	}))
}

// poolTemplate returns the template of the pool's pods, which is the stable one. While a person has paused the
// Deployment, it is the one that most of its pods run: what they have staged since must not start.
func (s *Site) poolTemplate() *corev1.PodTemplateSpec {
	if !s.Deployment.Spec.Paused || s.Deployment.Labels[v1alpha1.LabelHold] != "" || len(s.Sets) == 0 {
		return s.Stable
	}
	largest := slices.MaxFunc(s.Sets, func(a, b ReplicaSet) int {
		return cmp.Or(
			cmp.Compare(*a.Spec.Replicas, *b.Spec.Replicas),
			b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
			strings.Compare(a.Name, b.Name),
		)
	})
	return &largest.Spec.Template
}

// Unfit says why a Deployment cannot have standby pods. It is empty if it can.
func Unfit(deployment *appsv1.Deployment) string {
	rest := labels.Merge(deployment.Spec.Template.Labels, nil)
	for _, key := range requiredKeys(deployment.Spec.Selector) {
		delete(rest, key)
	}
	switch {
	case deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		return "has the strategy Recreate, so it must never run two revisions at once, and a pool would"
	case matches(deployment.Spec.Selector, rest):
		return "has a selector that requires no label, so no pod can stand outside it"
	}
	return ""
}
