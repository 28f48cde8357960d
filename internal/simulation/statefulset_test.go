package simulation

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// statefulSetTarget is a StatefulSet under a rollout, with the checks of its budgets.
type statefulSetTarget struct {
	*workloadHistory
	original          *appsv1.StatefulSet
	countsUnavailable bool
	// syncing tells the writes of Kubernetes' controller from Tidegate's.
	syncing bool
}

func (w *world) randomStatefulSet(size int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: workloadName},
		Spec: appsv1.StatefulSetSpec{
			Replicas:            &size,
			Selector:            &metav1.LabelSelector{MatchLabels: map[string]string{"app": workloadName}},
			Template:            newTemplate(workloadName, oldImage),
			PodManagementPolicy: pick(w, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{
				Type:          appsv1.RollingUpdateStatefulSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(0))},
			},
		},
	}
}

func newStatefulSetTarget(h *workloadHistory, size int32) workloadTarget {
	set := h.randomStatefulSet(size)
	h.store.create(set)
	return &statefulSetTarget{workloadHistory: h, original: set, countsUnavailable: h.chance(50)}
}

func (s *statefulSetTarget) kind() v1alpha1.TargetKind { return v1alpha1.KindStatefulSet }
func (s *statefulSetTarget) object() client.Object     { return s.set() }
func (s *statefulSetTarget) size() int32               { return *s.set().Spec.Replicas }
func (s *statefulSetTarget) settle()                   { s.sync(false) }

func (s *statefulSetTarget) set() *appsv1.StatefulSet {
	return get[*appsv1.StatefulSet](s.store, workloadName)
}

func (s *statefulSetTarget) sync(lags bool) {
	s.syncing = true
	s.syncStatefulSet(s.set(), s.countsUnavailable, !lags || s.chance(80))
	s.syncing = false
}

func (s *statefulSetTarget) pods() []*corev1.Pod {
	size := int(s.size())
	return slices.DeleteFunc(all[*corev1.Pod](s.store), func(pod *corev1.Pod) bool { return ordinalOf(pod) >= size })
}

func (s *statefulSetTarget) checkWrite(before, after client.Object) {
	switch before := before.(type) {
	case *appsv1.StatefulSet:
		if set := after.(*appsv1.StatefulSet); partitionOf(set) < partitionOf(before) {
			s.checkLowered(set, partitionOf(before))
			s.scaled = false // A partition that we lower is ours again, whatever scaling came before.
		}
	case *corev1.Pod:
		if after == nil && ordinalOf(before) < int(s.size()) {
			s.checkBudgets(before)
		}
	}
}

// checkLowered requires that a lower partition gives Kubernetes a serving pod only while all others are ready.
// No failure excuses that, since the driver must read the pods again just before it writes.
func (s *statefulSetTarget) checkLowered(set *appsv1.StatefulSet, from int) {
	if !s.isSteered() || !isNewSpec(&set.Spec.Template.Spec) {
		return
	}
	isGiven := func(pod *corev1.Pod) bool {
		ordinal := ordinalOf(pod)
		return ordinal >= partitionOf(set) && ordinal < from && !isNewPod(pod) && isReady(pod) &&
			!slices.Contains(s.startedInBetween, pod)
	}
	given := count(s.pods(), isGiven)
	ready := count(s.pods(), isReady)
	if given > 1 || (given == 1 && ready < s.size()) {
		s.fail("the partition was lowered past %d serving pods with %d of %d ready", given, ready, s.size())
	}
}

// checkBudgets checks promises 1 and 2 when a pod has been deleted.
func (s *statefulSetTarget) checkBudgets(deleted *corev1.Pod) {
	if !s.isSteered() || s.scaled {
		return
	}
	size := s.size()
	pods := append(s.pods(), deleted)
	ready := count(pods, isReady)
	updated := count(pods, isNewPod)
	var excused int32
	if s.syncing {
		excused = s.failures // A pod may have failed since the partition was lowered.
	}
	switch {
	case isReady(deleted) && ready < size-excused:
		s.fail("a ready pod was deleted with %d of %d ready", ready, size)
	case !isNewPod(deleted) && updated >= s.approved(size):
		s.fail("an old pod was replaced with %d new and %d approved", updated, s.approved(size))
	}
}

func (s *statefulSetTarget) checkHandedBack() {
	spec := &s.set().Spec
	expected := s.original.Spec
	expected.Replicas = spec.Replicas
	expected.Template = spec.Template
	if !reflect.DeepEqual(&expected, spec) {
		s.fail("the spec was handed back as %v", spec)
	}
}
