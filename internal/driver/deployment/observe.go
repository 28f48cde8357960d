package deployment

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/route"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/podstatus"
	plan "tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// mechanism implements workload.Mechanism.
type mechanism struct {
	snapshot *workload.Snapshot
	state    plan.State
	// arriving is the ReplicaSet of the template in place, if there is one. leaving is all others that ask for pods.
	arriving *appsv1.ReplicaSet
	leaving  []*appsv1.ReplicaSet
	// owned has each of the Deployment's ReplicaSets by its UID.
	owned map[types.UID]*ownedSet
	// route is nil unless the observation has Traffic.
	route *route.Snapshot
}

// ownedSet is a ReplicaSet, with what its pods show.
type ownedSet struct {
	*appsv1.ReplicaSet
	// side is the one of the state that it counts towards.
	side        *plan.Side
	pods, ready int32
	// oldestPod is zero if it has no pod.
	oldestPod time.Time
}

func (m *mechanism) deployment() *appsv1.Deployment { return m.snapshot.Object.(object).Deployment }

func (m *mechanism) replicaSets() []*appsv1.ReplicaSet {
	if m.arriving == nil {
		return m.leaving
	}
	return append([]*appsv1.ReplicaSet{m.arriving}, m.leaving...)
}

// sideOf tells strays apart only for a rollout that may have found some. For any other, a further ReplicaSet is the
// previous template in the form that admission gave it.
func (m *mechanism) sideOf(set *appsv1.ReplicaSet) *plan.Side {
	s := m.snapshot
	isMixed := s.Hold != nil && s.Hold.Mixed
	switch {
	case isMixed && hasTemplate(set, s.Previous):
		return &m.state.Old
	case hasTemplate(set, s.Next):
		return &m.state.New
	case isMixed:
		return &m.state.Stray
	}
	return &m.state.Old
}

func (m *mechanism) observeDeployment() {
	deployment := m.deployment()
	state := &m.state

	state.Steering = object{deployment}.steering()

	// The Deployment's own settings are in the hold while it is held.
	own := m.snapshot.Object.Borrowed()
	awaitedGeneration := deployment.Generation
	if hold := m.snapshot.HoldInPlace(); hold != nil {
		own = hold.Original
		awaitedGeneration = min(hold.AwaitedGeneration(), awaitedGeneration)
	}
	if hold := m.snapshot.Hold; hold != nil {
		if hold.Generation == math.MaxInt64 {
			// It is not known yet. Any other that is ahead of the Deployment's is from before a restore.
			awaitedGeneration = hold.Generation
		}
		state.Reverted = hold.Reverted
		state.KeepStrays = hold.StableBroken
	}

	state.Routed = m.snapshot.Traffic() != nil
	state.Size = *deployment.Spec.Replicas
	state.Observed = object{deployment}.observedGeneration() >= awaitedGeneration
	state.Available = deployment.Status.AvailableReplicas
	asked := &m.snapshot.Rollout.Spec
	state.Surge, state.Unavailable = resolveBudgets(asked.MaxSurge, asked.MaxUnavailable, own.Strategy)
	_, state.OwnUnavailable = budgetsOf(own.Strategy)

	m.snapshot.Seen.Size = state.Size
	m.snapshot.Seen.CanLag = true
	m.snapshot.Seen.MinReady = time.Duration(own.MinReadySeconds) * time.Second
}

func resolveBudgets(
	askedSurge, askedUnavailable *intstr.IntOrString, own *appsv1.DeploymentStrategy,
) (surge, unavailable intstr.IntOrString) {
	ownSurge, ownUnavailable := budgetsOf(own)
	return workload.ResolveBudgets(askedSurge, askedUnavailable, ownSurge, ownUnavailable)
}

// statusTellsAll is true if only counts are asked for, and the Deployment is at rest on a template that is not the
// rollout's. That is how the API finds it when it creates a rollout, which then lists no ReplicaSets and no pods.
func (m *mechanism) statusTellsAll() bool {
	s := m.snapshot
	onlyCounts := s.CountOnly && s.EachPod == nil
	isFree := s.HoldInPlace() == nil
	atRest := object{m.deployment()}.isAtRest()
	return onlyCounts && isFree && atRest && s.Next != nil && !driver.Equal(s.Object.Template(), s.Next)
}

func (m *mechanism) observeAtRest() { m.snapshot.Seen.Ready = m.state.Size }

// observeReplicaSets takes in those that are the Deployment's, and returns their UIDs.
func (m *mechanism) observeReplicaSets(sets []appsv1.ReplicaSet) (owned []types.UID) {
	m.owned = map[types.UID]*ownedSet{}
	for i := range sets {
		if set := &sets[i]; read.OwnerOf(set) == m.deployment().UID {
			m.observeReplicaSet(set)
			owned = append(owned, set.UID)
		}
	}
	var inPlace int32
	if m.arriving != nil {
		inPlace = *m.arriving.Spec.Replicas
	}
	m.state.SeveralRun = len(m.leaving) > 1 || (len(m.leaving) == 1 && inPlace > 0)
	if m.snapshot.HoldInPlace() == nil && !m.state.Observed {
		// Other people's annotations can keep observedGeneration behind for ever. One ReplicaSet that has the whole
		// size shows just as well that Kubernetes has acted on the spec.
		m.state.Observed = m.arriving != nil && inPlace == m.state.Size && len(m.leaving) == 0
	}
	if m.snapshot.Hold == nil && m.state.IsFilling(inPlace) {
		m.state.Observed = false
	}
	return owned
}

func (m *mechanism) observeReplicaSet(set *appsv1.ReplicaSet) {
	side := m.sideOf(set)
	m.owned[set.UID] = &ownedSet{ReplicaSet: set, side: side}
	want := *set.Spec.Replicas
	side.Want += want
	side.Available += set.Status.AvailableReplicas
	if hasTemplate(set, m.snapshot.Object.Template()) {
		m.arriving = set
		side.Blind = set.Spec.MinReadySeconds == neverAvailable
	} else if want > 0 {
		m.leaving = append(m.leaving, set)
	}
	if want > 0 && !m.isScaled(set) {
		// The Deployment has been scaled, and its controller has yet to pass that on.
		m.state.Observed = false
	}
	for _, condition := range set.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
			m.snapshot.Seen.Blocked = podstatus.Shorten(condition.Message)
		}
	}
}

// isScaled reports whether Kubernetes has given a ReplicaSet its part of the Deployment's present size.
func (m *mechanism) isScaled(set *appsv1.ReplicaSet) bool {
	return set.Annotations[read.AnnotationDesiredReplicas] == strconv.Itoa(int(m.state.Size))
}

func (m *mechanism) AddPod(object *corev1.Pod) {
	owner := m.owned[read.OwnerOf(object)]
	pod := podstatus.Pod{
		Pod:      object,
		Updated:  owner.side == &m.state.New,
		Revision: object.Labels[appsv1.DefaultDeploymentUniqueLabelKey],
	}
	m.snapshot.ListPod(pod)
	if !podinfo.Active(object) {
		return
	}
	ready := podstatus.Count(&m.snapshot.Seen, pod, m.snapshot.Now)
	owner.pods++
	owner.side.Pods++
	if ready {
		owner.ready++
		owner.side.Ready++
	}
	if created := object.CreationTimestamp.Time; owner.oldestPod.IsZero() || created.Before(owner.oldestPod) {
		owner.oldestPod = created
	}
}

func (m *mechanism) IsObserved() bool { return m.state.Observed }

func (m *mechanism) Describe() {
	seen := &m.snapshot.Seen
	isUnschedulable := func(trouble rollout.Trouble) bool { return trouble.Cause == corev1.PodReasonUnschedulable }
	m.state.Starved = seen.Blocked != "" || slices.ContainsFunc(seen.Troubles, isUnschedulable)
	m.state.Describe(seen)
	seen.Lags = !seen.Current
	for _, set := range m.owned {
		seen.Lags = seen.Lags || set.Status.ObservedGeneration < set.Generation
	}
}

// LooksSteered goes by the deadline, which a rollout turns off. After a proper hand-back that stays off only if
// someone else has raised minReadySeconds.
func (m *mechanism) LooksSteered(original *workload.Borrowed) bool {
	spec := &m.deployment().Spec
	off := new(noDeadline)
	weTurnedItOff := ptr.Equal(spec.ProgressDeadlineSeconds, off) && !ptr.Equal(original.ProgressDeadlineSeconds, off)
	return weTurnedItOff && (spec.MinReadySeconds == neverAvailable || spec.MinReadySeconds == original.MinReadySeconds)
}

// hasTemplate compares as the Deployment controller does: without the label that it adds to a ReplicaSet's template.
func hasTemplate(set *appsv1.ReplicaSet, template *corev1.PodTemplateSpec) bool {
	// Most templates differ in an image, which is much quicker to see.
	sameImage := func(a, b corev1.Container) bool { return a.Image == b.Image }
	if template == nil || !slices.EqualFunc(set.Spec.Template.Spec.Containers, template.Spec.Containers, sameImage) {
		return false
	}
	return driver.Equal(&set.Spec.Template.Spec, &template.Spec) &&
		driver.Equal(metadataWithoutHash(&set.Spec.Template), metadataWithoutHash(template))
}

func metadataWithoutHash(template *corev1.PodTemplateSpec) *metav1.ObjectMeta {
	metadata := template.ObjectMeta
	metadata.Labels = maps.Clone(metadata.Labels)
	delete(metadata.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return &metadata
}

func withoutHash(template corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template.ObjectMeta = *metadataWithoutHash(&template)
	return &template
}
