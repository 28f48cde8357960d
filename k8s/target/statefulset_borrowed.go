package target

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func (s *statefulSetTarget) borrowedFields() []string { return []string{"updateStrategy"} }

func (s *statefulSetTarget) borrowed() borrowed {
	return borrowed{UpdateStrategy: s.object.Spec.UpdateStrategy.DeepCopy()}
}

// isSteeredBy leaves maxUnavailable out: we never set it, and kube-apiserver does where it knows the field.
func (s *statefulSetTarget) isSteeredBy(h *hold) bool {
	live, ours := &s.object.Spec.UpdateStrategy, h.Applied.UpdateStrategy
	return ours != nil && live.Type == ours.Type && partitionOf(live) == partitionOf(ours)
}

func (s *statefulSetTarget) looksSteered(w *heldWorkload, original *borrowed) bool {
	spec, status := &s.object.Spec, &w.rollout.Status
	if spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return status.Rollback != nil && same(&spec.Template, w.previous)
	}
	if int(status.CurrentBatch) >= len(status.Batches) {
		return false
	}
	partition := partitionOf(&spec.UpdateStrategy)
	lowest := *spec.Replicas - status.Batches[status.CurrentBatch].TargetReplicas
	return same(&spec.Template, w.next) && partition > partitionOf(original.UpdateStrategy) && partition >= lowest
}

func (s *statefulSetTarget) handBack(h *hold) {
	live := &s.object.Spec.UpdateStrategy
	ours := cmp.Or(h.Applied, new(s.borrowed())).UpdateStrategy
	if h.Original.UpdateStrategy == nil || ours == nil || live.Type != ours.Type {
		return
	}
	restored := h.Original.UpdateStrategy.DeepCopy()
	rolling := ptr.Deref(restored.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	if partitionOf(live) != partitionOf(ours) {
		rolling.Partition = new(partitionOf(live))
		restored.RollingUpdate = &rolling
	}
	// We leave maxUnavailable unset, which kube-apiserver stores as nothing or as 1.
	if theirs := live.RollingUpdate; theirs != nil && ptr.Deref(theirs.MaxUnavailable, one) != one {
		rolling.MaxUnavailable = theirs.MaxUnavailable
		restored.RollingUpdate = &rolling
	}
	*live = *restored
}

var one = intstr.FromInt32(1)

func partitionOf(strategy *appsv1.StatefulSetUpdateStrategy) int32 {
	if strategy == nil || strategy.RollingUpdate == nil {
		return 0
	}
	return ptr.Deref(strategy.RollingUpdate.Partition, 0)
}
