package simulation

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver"
)

// statefulSetSync is one run of a model of the StatefulSet controller of Kubernetes 1.34.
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
	s.recordRevision()
	mayUpdate := s.createMissing()
	if mayUpdate && s.rollsByItself() {
		s.deleteNextOutdated()
	}
	if writesStatus {
		s.writeStatus()
	}
}

func (s *statefulSetSync) updateRevision() string { return revisionOf(&s.set.Spec.Template) }

func (s *statefulSetSync) currentRevision() string {
	return cmp.Or(s.set.Status.CurrentRevision, s.updateRevision())
}

// recordRevision keeps the template in place as a ControllerRevision.
func (s *statefulSetSync) recordRevision() {
	if get[*appsv1.ControllerRevision](s.store, s.updateRevision()) != nil {
		return
	}
	patch := appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Template: s.set.Spec.Template}}
	s.store.create(&appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name:            s.updateRevision(),
			Labels:          s.set.Spec.Template.Labels,
			OwnerReferences: controlledBy(s.set, "StatefulSet"),
		},
		Data:     driver.Encode(&patch),
		Revision: int64(len(all[*appsv1.ControllerRevision](s.store)) + 1),
	})
}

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
		revision = s.currentRevision()
	}
	meta := metav1.ObjectMeta{
		Name:            s.set.Name + "-" + strconv.Itoa(ordinal),
		Labels:          map[string]string{appsv1.ControllerRevisionHashLabelKey: revision},
		OwnerReferences: controlledBy(s.set, "StatefulSet"),
	}
	recorded, err := driver.Decode[appsv1.StatefulSet](
		string(get[*appsv1.ControllerRevision](s.store, revision).Data.Raw),
	)
	s.must(err)
	s.startPod(meta, &recorded.Spec.Template)
	s.pods[ordinal] = get[*corev1.Pod](s.store, meta.Name)
}

func (s *statefulSetSync) deleteNextOutdated() {
	for ordinal := len(s.pods) - 1; ordinal >= partitionOf(s.set); ordinal-- {
		if pod := s.pods[ordinal]; revisionOfPod(pod) != s.updateRevision() {
			s.store.delete(pod)
			s.pods[ordinal] = nil
		}
		if s.isDown(s.pods[ordinal]) {
			return
		}
	}
}

func (s *statefulSetSync) writeStatus() {
	pods := slices.DeleteFunc(slices.Clone(s.pods), func(pod *corev1.Pod) bool { return pod == nil })
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: s.set.Generation,
		Replicas:           int32(len(pods)),
		ReadyReplicas:      count(pods, isReady),
		UpdatedReplicas:    count(pods, func(pod *corev1.Pod) bool { return revisionOfPod(pod) == s.updateRevision() }),
		CurrentRevision:    s.currentRevision(),
		UpdateRevision:     s.updateRevision(),
	}
	if s.rollsByItself() && min(status.ReadyReplicas, status.UpdatedReplicas) == *s.set.Spec.Replicas {
		status.CurrentRevision = status.UpdateRevision
	}
	// The controller does not compare conditions, and drops them when it writes.
	was := s.set.Status
	was.Conditions = nil
	if !reflect.DeepEqual(&was, &status) {
		observed := shallow(s.set)
		observed.Status = status
		s.store.updateStatus(observed)
	}
}
