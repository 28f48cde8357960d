package statefulset

import (
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/podstatus"
	plan "tidegate.dev/tidegate/k8s/plan/statefulset"
)

// mechanism implements workload.Mechanism.
type mechanism struct {
	snapshot *workload.Snapshot
	state    plan.State
	// pods has the pod of each of the state's slots, unless the query keeps none.
	pods []*corev1.Pod
	// isNew tells whether a pod's revision is of the rollout's new template.
	isNew   func(revision string) bool
	running workload.Running
}

func (m *mechanism) set() *appsv1.StatefulSet { return m.snapshot.Object.(object).StatefulSet }

func (m *mechanism) observeStatefulSet() {
	set := m.set()
	hold := m.snapshot.Hold
	size := *set.Spec.Replicas
	m.state = plan.State{
		Steering: plan.Steering{
			Reverted:  hold != nil && hold.Reverted,
			OnDelete:  set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
			Partition: partitionOf(&set.Spec.UpdateStrategy),
		},
		Slots:      make([]plan.Slot, size),
		Observed:   object{set}.isObserved(),
		Ordered:    set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		Adopted:    set.Status.CurrentRevision == set.Status.UpdateRevision,
		KeepStrays: hold != nil && hold.StableBroken,
	}
	m.running = workload.Running{}
	m.pods = make([]*corev1.Pod, size)
	m.isNew = m.newRevisionTest()
	m.snapshot.Seen.Size = size
	m.snapshot.Seen.MinReady = time.Duration(set.Spec.MinReadySeconds) * time.Second
}

// newRevisionTest works out which revision is the new template's. status.updateRevision names the template in place,
// but lags behind a change of it. Until it has caught up, our own record decides.
func (m *mechanism) newRevisionTest() func(revision string) bool {
	s := m.snapshot
	inPlace := m.set().Status.UpdateRevision
	template := s.Object.Template()
	switch {
	case s.Hold != nil && s.Hold.PreviousRevision != "" && !m.state.Observed:
		return func(revision string) bool { return revision != s.Hold.PreviousRevision }
	case s.Hold != nil && driver.Equal(template, s.Previous) && (s.Hold.Reverted || !driver.Equal(template, s.Next)):
		// The previous template has two revisions if admission rewrote it when it was put back.
		return func(revision string) bool { return revision != inPlace && revision != s.Hold.PreviousRevision }
	case driver.Equal(template, s.Next):
		return func(revision string) bool { return revision == inPlace }
	case s.Rollout.Status.Claim != nil && driver.Equal(template, s.Previous):
		return func(revision string) bool { return revision != inPlace }
	}
	return func(string) bool { return false }
}

func (m *mechanism) AddPod(object *corev1.Pod) {
	revision := object.Labels[appsv1.ControllerRevisionHashLabelKey]
	pod := podstatus.Pod{Pod: object, Updated: m.isNew(revision), Revision: revision}
	m.snapshot.ListPod(pod)
	slot, inRange := m.slotOf(object)
	if !inRange || !podinfo.Active(object) {
		return // The pod is on its way out.
	}
	ready := podstatus.Count(&m.snapshot.Seen, pod, m.snapshot.Now)
	_, serving := pod.ReadySince()
	hold := m.snapshot.Hold
	isStray := hold != nil && hold.Mixed && !hold.Reverted && !pod.Updated && revision != hold.PreviousRevision
	m.state.Slots[slot] = plan.Slot{Exists: true, Updated: pod.Updated, Stray: isStray, Serving: serving, Ready: ready}
	m.running.Count(revision, object.CreationTimestamp.Time, ready)
	if !m.snapshot.CountOnly {
		m.pods[slot] = object
	}
}

// slotOf returns a pod's ordinal, counted from the set's first, and whether the set still asks for that pod.
func (m *mechanism) slotOf(pod *corev1.Pod) (slot int, inRange bool) {
	slot, err := strconv.Atoi(strings.TrimPrefix(pod.Name, m.set().Name+"-"))
	if ordinals := m.set().Spec.Ordinals; ordinals != nil {
		slot -= int(ordinals.Start)
	}
	return slot, err == nil && slot >= 0 && slot < len(m.state.Slots)
}

func (m *mechanism) lacksPods() bool { return slices.Contains(m.state.Slots, plan.Slot{}) }

func (m *mechanism) IsObserved() bool { return m.state.Observed }

func (m *mechanism) Describe() { m.state.Describe(&m.snapshot.Seen) }

// LooksSteered is true for OnDelete during a rollback, and for a partition that fits the rollout's current batch.
func (m *mechanism) LooksSteered(original *workload.Borrowed) bool {
	spec := &m.set().Spec
	status := &m.snapshot.Rollout.Status
	if spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return status.Rollback != nil && driver.Equal(&spec.Template, m.snapshot.Previous)
	}
	if int(status.CurrentBatch) >= len(status.Batches) {
		return false
	}
	partition := partitionOf(&spec.UpdateStrategy)
	lowest := *spec.Replicas - status.Batches[status.CurrentBatch].TargetReplicas
	isOurs := partition > partitionOf(original.UpdateStrategy) && partition >= lowest
	return isOurs && driver.Equal(&spec.Template, m.snapshot.Next)
}

// KeptByPartition implements workload.Partitioned. Kubernetes leaves the pods below the partition as they are.
func (m *mechanism) KeptByPartition(stays *corev1.PodTemplateSpec, outdated int32) (kept int32) {
	s := m.snapshot
	partition := min(int(partitionOf(s.Hold.Original.UpdateStrategy)), len(m.state.Slots))
	for _, slot := range m.state.Slots[:partition] {
		template := s.Previous
		if slot.Updated {
			template = s.Next
		}
		if slot.Exists && (slot.Stray || !driver.Equal(template, stays)) {
			kept++
		}
	}
	return min(kept, outdated)
}
