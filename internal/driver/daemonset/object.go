package daemonset

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
)

// object implements workload.Object.
//
// Of the update strategy a rollout changes only the type. Kubernetes keeps rollingUpdate beside OnDelete, and ignores
// it there.
type object struct{ *appsv1.DaemonSet }

func (o object) Unwrap() client.Object             { return o.DaemonSet }
func (o object) Template() *corev1.PodTemplateSpec { return &o.Spec.Template }
func (o object) Selector() *metav1.LabelSelector   { return o.Spec.Selector }
func (o object) BorrowedFields() []string          { return []string{"updateStrategy"} }
func (o object) AddImpliedVolumes(*corev1.PodSpec) {}

func (o object) Replicas() (desired, ready int32) {
	return o.Status.DesiredNumberScheduled, o.Status.NumberReady
}

func (o object) isObserved() bool {
	return workload.ObservedGeneration(o, o.Status.ObservedGeneration) == o.Generation
}

func (o object) isOnDelete() bool {
	return o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
}

// WhyNoBatches refuses OnDelete, by which the owner has said that nothing is to restart the pods by itself.
func (o object) WhyNoBatches() string {
	if o.isOnDelete() {
		return "has the update strategy OnDelete, which cannot go in batches; change it to RollingUpdate"
	}
	return ""
}

// ownBudgets returns those of the DaemonSet's rolling update, with Kubernetes' defaults.
func (o object) ownBudgets() (surge, unavailable intstr.IntOrString) {
	rolling := ptr.Deref(o.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
	return ptr.Deref(rolling.MaxSurge, intstr.FromInt32(0)), ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1))
}

// Borrowed has the whole strategy, so that any change to it shows in the hold, which the guard goes by.
func (o object) Borrowed() workload.Borrowed {
	return workload.Borrowed{DaemonSetStrategy: o.Spec.UpdateStrategy.DeepCopy()}
}

func (o object) SetBorrowed(values workload.Borrowed) {
	if strategy := values.DaemonSetStrategy; strategy != nil {
		o.Spec.UpdateStrategy.Type = strategy.Type
	}
}

// steer keeps Kubernetes from replacing any pod.
func (o object) steer() { o.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType }

func (o object) IsSteeredBy(hold *workload.Hold) bool {
	ours := hold.Applied.DaemonSetStrategy
	return ours != nil && ours.Type == o.Spec.UpdateStrategy.Type
}

func (o object) HandBack(hold *workload.Hold) {
	// Without a record of our last write, every value counts as ours.
	ours := cmp.Or(hold.Applied, new(o.Borrowed())).DaemonSetStrategy
	if ours != nil && ours.Type == o.Spec.UpdateStrategy.Type {
		o.SetBorrowed(hold.Original)
	}
}
