package statefulset

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	plan "tidegate.dev/tidegate/k8s/plan/statefulset"
)

// object implements workload.Object.
type object struct{ *appsv1.StatefulSet }

func (o object) Unwrap() client.Object             { return o.StatefulSet }
func (o object) Template() *corev1.PodTemplateSpec { return &o.Spec.Template }
func (o object) Selector() *metav1.LabelSelector   { return o.Spec.Selector }
func (o object) Replicas() (desired, ready int32)  { return *o.Spec.Replicas, o.Status.ReadyReplicas }
func (o object) BorrowedFields() []string          { return []string{"updateStrategy"} }

func (o object) isObserved() bool {
	return workload.ObservedGeneration(o, o.Status.ObservedGeneration) == o.Generation
}

func (o object) WhyNoBatches() string {
	if o.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return "has the update strategy OnDelete, which cannot go in batches; change it to RollingUpdate"
	}
	return ""
}

// AddImpliedVolumes adds a volume for each of the volumeClaimTemplates, as the StatefulSet controller does.
func (o object) AddImpliedVolumes(pod *corev1.PodSpec) {
	workload.AddClaimVolumes(pod, o.Spec.VolumeClaimTemplates)
}

func (o object) Borrowed() workload.Borrowed {
	return workload.Borrowed{UpdateStrategy: o.Spec.UpdateStrategy.DeepCopy()}
}

// steer sets the borrowed field.
func (o object) steer(to plan.Steering) {
	if to.OnDelete {
		o.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		return
	}
	o.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{
		Type:          appsv1.RollingUpdateStatefulSetStrategyType,
		RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &to.Partition},
	}
}

// IsSteeredBy leaves maxUnavailable out: we never set it, and kube-apiserver does where it knows the field.
func (o object) IsSteeredBy(hold *workload.Hold) bool {
	live := &o.Spec.UpdateStrategy
	ours := hold.Applied.UpdateStrategy
	return ours != nil && live.Type == ours.Type && partitionOf(live) == partitionOf(ours)
}

func (o object) HandBack(hold *workload.Hold) {
	live := &o.Spec.UpdateStrategy
	// Without a record of our last write, every value counts as ours.
	ours := cmp.Or(hold.Applied, new(o.Borrowed())).UpdateStrategy
	if hold.Original.UpdateStrategy == nil || ours == nil || live.Type != ours.Type {
		return
	}
	restored := hold.Original.UpdateStrategy.DeepCopy()
	rolling := ptr.Deref(restored.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	if partitionOf(live) != partitionOf(ours) {
		rolling.Partition = new(partitionOf(live))
		restored.RollingUpdate = &rolling
	}
	// We leave maxUnavailable unset, which kube-apiserver stores as nothing or as 1. Any other value is someone else's.
	one := intstr.FromInt32(1)
	if live.RollingUpdate != nil && ptr.Deref(live.RollingUpdate.MaxUnavailable, one) != one {
		rolling.MaxUnavailable = live.RollingUpdate.MaxUnavailable
		restored.RollingUpdate = &rolling
	}
	*live = *restored
}

func partitionOf(strategy *appsv1.StatefulSetUpdateStrategy) int32 {
	if strategy == nil || strategy.RollingUpdate == nil {
		return 0
	}
	return ptr.Deref(strategy.RollingUpdate.Partition, 0)
}
