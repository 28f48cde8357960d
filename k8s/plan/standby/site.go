package standby

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// Site is one workload, with all that bears on its standby pods. Planning changes nothing in it.
type Site struct {
	// Workload is the target, unless that is a Deployment or missing.
	Workload *Workload
	// WhyMissing may complete a sentence on why there is no target.
	WhyMissing string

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

	// StarvedNeighbour names a ReplicaSet of another workload for which a quota has no room.
	StarvedNeighbour string

	// Admissions has the outcomes of Trials, by key. Without one, admission is taken to change nothing.
	Admissions map[string]Admission
	// Parts has the paths of each standby pod's containers, volumes and so on, as in Admission.AddedParts.
	Parts map[types.UID]sets.Set[string]

	Surroundings
	Sidecars []*sidecar.Set
	Now      time.Time
}

// workload returns the target, or nil if there is none.
func (s *Site) workload() *Workload {
	if s.Deployment == nil {
		return s.Workload
	}
	w := deploymentWorkload(s.Deployment)
	w.PoolTemplate = s.poolTemplate()
	for _, set := range s.Sets {
		w.Sets = append(w.Sets, set.podSet())
	}
	return w
}

// Pool returns the pool that serves the workload: of several, the oldest.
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
