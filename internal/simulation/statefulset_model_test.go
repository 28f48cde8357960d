package simulation

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statefulSetSync is one run of a model of the StatefulSet controller of Kubernetes 1.34.
// Templates differ only in their image, so that is the name of a revision.
type statefulSetSync struct {
	*world
	set *appsv1.StatefulSet
	// countsUnavailable is the feature gate MaxUnavailableStatefulSet.
	countsUnavailable bool
	// pods has the pod of each ordinal, or nil.
	pods []*corev1.Pod
}

func ordinalOf(pod *corev1.Pod) int {
	ordinal, _ := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:]) // The model has named the pod.
	return ordinal
}

func partitionOf(set *appsv1.StatefulSet) int {
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		return int(*rolling.Partition)
	}
	return 0
}

func (w *world) syncStatefulSet(set *appsv1.StatefulSet, countsUnavailable, writesStatus bool) {
	s := &statefulSetSync{world: w, set: set, countsUnavailable: countsUnavailable}
	s.pods = make([]*corev1.Pod, *set.Spec.Replicas)
	for _, pod := range all[*corev1.Pod](w.store) {
		if ordinal := ordinalOf(pod); ordinal < len(s.pods) {
			s.pods[ordinal] = pod
		} else {
			w.store.delete(pod)
		}
	}
	mayUpdate := s.createMissing()
	if mayUpdate && s.rollsByItself() {
		s.deleteNextOutdated()
	}
	if writesStatus {
		s.writeStatus()
	}
}

func (s *statefulSetSync) updateRevision() string { return imageOf(&s.set.Spec.Template.Spec) }

func (s *statefulSetSync) rollsByItself() bool {
	return s.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
}

func (s *statefulSetSync) isDown(pod *corev1.Pod) bool {
	return pod == nil || !isAvailable(pod, s.set.Spec.MinReadySeconds, s.store.now)
}

// createMissing reports whether the controller goes on to update pods.
func (s *statefulSetSync) createMissing() (mayUpdate bool) {
	for ordinal := range s.pods {
		if s.pods[ordinal] == nil {
			s.create(ordinal)
		}
		if s.set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement && s.isDown(s.pods[ordinal]) {
			return false
		}
	}
	return !s.countsUnavailable || !slices.ContainsFunc(s.pods, s.isDown)
}

func (s *statefulSetSync) create(ordinal int) {
	revision := s.updateRevision()
	if ordinal < partitionOf(s.set) {
		revision = s.set.Status.CurrentRevision
	}
	meta := metav1.ObjectMeta{
		Name:            s.set.Name + "-" + strconv.Itoa(ordinal),
		Labels:          map[string]string{appsv1.ControllerRevisionHashLabelKey: revision},
		OwnerReferences: controlledBy(s.set, "StatefulSet"),
	}
	s.startPod(meta, new(newTemplate(s.set.Name, revision)))
	s.pods[ordinal] = get[*corev1.Pod](s.store, meta.Name)
}

func (s *statefulSetSync) deleteNextOutdated() {
	for ordinal := len(s.pods) - 1; ordinal >= partitionOf(s.set); ordinal-- {
		if pod := s.pods[ordinal]; imageOf(&pod.Spec) != s.updateRevision() {
			s.store.delete(pod)
			s.pods[ordinal] = nil
		}
		if s.isDown(s.pods[ordinal]) {
			return
		}
	}
}

func (s *statefulSetSync) writeStatus() {
	was := &s.set.Status
	current := was.CurrentRevision
	isBehind := func(pod *corev1.Pod) bool {
		return pod == nil || !isReady(pod) || imageOf(&pod.Spec) != s.updateRevision()
	}
	if s.rollsByItself() && !slices.ContainsFunc(s.pods, isBehind) {
		current = s.updateRevision()
	}
	if was.ObservedGeneration == s.set.Generation && was.CurrentRevision == current {
		return
	}
	observed := shallow(s.set)
	observed.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: s.set.Generation,
		CurrentRevision:    current,
		UpdateRevision:     s.updateRevision(),
	}
	s.store.updateStatus(observed)
}
