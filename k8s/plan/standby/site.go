package standby

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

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

// Wish is a number of standby pods of one template: a pool, or one side of a warm rollout.
type Wish struct {
	Owner metav1.OwnerReference
	// name is the value of the pods' label.
	name     string
	template *template
	size     int32
	// refill is false where the pods that exist are kept, but no more are made.
	refill bool
	// upTo, unless 0, replaces size with the pods that the template's ReplicaSet lacks of that many.
	upTo int32

	labels, withheld labels.Set
	admission        Admission
	members          []*member
	promotions       int32
}

// Pool returns the pool that serves the Deployment: of several, the oldest.
func (s *Site) Pool() *v1alpha1.StandbyPool {
	pools := slices.DeleteFunc(
		slices.Clone(s.Pools),
		func(pool v1alpha1.StandbyPool) bool { return pool.DeletionTimestamp != nil },
	)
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

// wishes puts a rollout's own pods first, so that an abort leaves the pool for a scale-out.
func (s *Site) wishes() (wishes []*Wish) {
	if s.Deployment == nil || Unfit(s.Deployment) != "" {
		return nil
	}
	add := func(kind string, owner metav1.Object, from *corev1.PodTemplateSpec, w Wish) {
		w.Owner = metav1.OwnerReference{
			APIVersion: v1alpha1.GroupVersion.String(),
			Kind:       kind,
			Name:       owner.GetName(),
			UID:        owner.GetUID(),
			Controller: new(true),
		}
		w.template = newTemplate(from)
		w.labels, w.withheld = s.split(s.Deployment, w.template.Labels)
		w.labels[v1alpha1.LabelStandbyPool] = w.name
		w.admission = s.Admissions[s.trialKey(&w)]
		wishes = append(wishes, &w)
	}
	if r := s.Rollout; r != nil && s.Next != nil && r.Status.Outcome == nil {
		status, name := &r.Status, strings.TrimRight(r.Name[:min(len(r.Name), 50)], ".-")
		if r.Spec.KeepWarm > 0 {
			add(
				"Rollout",
				r,
				s.Stable,
				Wish{name: name + ".keep-warm", size: r.Spec.KeepWarm, refill: status.Rollback == nil},
			)
		}
		// The pods are kept beyond the wait, until their batch has taken them.
		if r.Spec.Prewarm && status.Rollback == nil && status.Failure == nil && len(status.Batches) > 0 {
			coming := status.Batches[min(int(status.CurrentBatch)+1, len(status.Batches)-1)]
			add(
				"Rollout",
				r,
				s.Next,
				Wish{
					name:   name + ".prewarm",
					upTo:   coming.TargetReplicas,
					refill: status.Batches[status.CurrentBatch].State == v1alpha1.BatchWaiting,
				},
			)
		}
	}
	if pool := s.Pool(); pool != nil {
		add(
			"StandbyPool",
			pool,
			s.released(),
			Wish{name: pool.Name, size: pool.Spec.Replicas, refill: true, promotions: s.promoted(pool)},
		)
	}
	return wishes
}

// released is the stable template. While a person has paused the Deployment, that is the one that
// most of its pods run: what they have staged since must not start.
func (s *Site) released() *corev1.PodTemplateSpec {
	if !s.Deployment.Spec.Paused || s.Deployment.Labels[v1alpha1.LabelHold] != "" || len(s.Sets) == 0 {
		return s.Stable
	}
	return &slices.MaxFunc(s.Sets, func(a, b ReplicaSet) int {
		return cmp.Or(
			cmp.Compare(*a.Spec.Replicas, *b.Spec.Replicas),
			b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
			strings.Compare(a.Name, b.Name),
		)
	}).Spec.Template
}

// Unfit says why a Deployment cannot have standby pods. It is empty if it can.
func Unfit(deployment *appsv1.Deployment) string {
	rest := labels.Merge(deployment.Spec.Template.Labels, nil)
	for _, key := range keysOf(deployment.Spec.Selector) {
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
