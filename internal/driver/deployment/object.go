package deployment

import (
	"cmp"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	plan "tidegate.dev/tidegate/k8s/plan/deployment"
)

const (
	// noDeadline is the progressDeadlineSeconds that turns the Deployment's own deadline off.
	noDeadline int32 = math.MaxInt32
	// neverAvailable is the minReadySeconds, 68 years, with which Kubernetes counts no pod as available. The plan
	// calls that state Blind. It must be below the deadline.
	neverAvailable = noDeadline - 1
	// leastHistory is the revisionHistoryLimit that keeps the previous ReplicaSet.
	leastHistory int32 = 1
)

// object implements workload.Object.
type object struct{ *appsv1.Deployment }

func (o object) Unwrap() client.Object             { return o.Deployment }
func (o object) Template() *corev1.PodTemplateSpec { return &o.Spec.Template }
func (o object) Selector() *metav1.LabelSelector   { return o.Spec.Selector }
func (o object) Replicas() (desired, ready int32)  { return *o.Spec.Replicas, o.Status.ReadyReplicas }
func (o object) AddImpliedVolumes(*corev1.PodSpec) {}

func (o object) observedGeneration() int64 {
	return workload.ObservedGeneration(o, o.Status.ObservedGeneration)
}

// isAtRest reports whether the status shows that all the pods that the spec asks for are available, and no others.
func (o object) isAtRest() bool {
	status := &o.Status
	size := *o.Spec.Replicas
	return o.observedGeneration() >= o.Generation && status.UnavailableReplicas == 0 &&
		status.Replicas == size && status.UpdatedReplicas == size && status.AvailableReplicas == size
}

func (o object) WhyNoBatches() string {
	switch {
	case o.Spec.Strategy.Type != appsv1.RollingUpdateDeploymentStrategyType:
		return "has the strategy Recreate, which cannot go in batches; change it to RollingUpdate"
	case o.Spec.Paused:
		return "is paused; run `kubectl rollout resume` first"
	}
	return ""
}

func (o object) BorrowedFields() []string {
	return []string{"paused", "minReadySeconds", "progressDeadlineSeconds", "strategy", "revisionHistoryLimit"}
}

func (o object) Borrowed() workload.Borrowed {
	return workload.Borrowed{
		Paused:                  o.Spec.Paused,
		MinReadySeconds:         o.Spec.MinReadySeconds,
		ProgressDeadlineSeconds: o.Spec.ProgressDeadlineSeconds,
		Strategy:                o.Spec.Strategy.DeepCopy(),
		NoHistory:               ptr.Equal(o.Spec.RevisionHistoryLimit, new(int32(0))),
	}
}

// steer sets the borrowed fields.
func (o object) steer(to plan.Steering, hold *workload.Hold) {
	o.Spec.Paused = to.Paused
	o.Spec.ProgressDeadlineSeconds = new(noDeadline)
	o.Spec.MinReadySeconds = hold.Original.MinReadySeconds
	if to.Blind {
		o.Spec.MinReadySeconds = neverAvailable
	}
	o.Spec.Strategy = appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &to.MaxSurge, MaxUnavailable: &to.MaxUnavailable},
	}
}

// keepHistory is part of taking a Deployment. Without history, Kubernetes deletes the previous ReplicaSet of one that
// is scaled to 0, at times just after filling it again. A paused Deployment makes no other, so it would have no pods.
func (o object) keepHistory() {
	if o.Borrowed().NoHistory {
		o.Spec.RevisionHistoryLimit = new(leastHistory)
	}
}

// steering returns what steer has set, apart from Reverted.
func (o object) steering() plan.Steering {
	steering := plan.Steering{Paused: o.Spec.Paused, Blind: o.Spec.MinReadySeconds == neverAvailable}
	steering.MaxSurge, steering.MaxUnavailable = budgetsOf(&o.Spec.Strategy)
	return steering
}

func (o object) IsSteeredBy(hold *workload.Hold) bool {
	ours := hold.Applied
	return o.Spec.Paused == ours.Paused &&
		o.Spec.MinReadySeconds == cmp.Or(ours.MinReadySeconds, hold.Original.MinReadySeconds) &&
		ptr.Equal(o.Spec.ProgressDeadlineSeconds, ours.ProgressDeadlineSeconds) &&
		driver.Equal(&o.Spec.Strategy, ours.Strategy)
}

func (o object) HandBack(hold *workload.Hold) {
	spec := &o.Spec
	original := &hold.Original
	// Without a record of our last write, every value counts as ours.
	ours := cmp.Or(hold.Applied, new(o.Borrowed()))
	if ours.Paused {
		spec.Paused = false
	}
	handBackBudgets(&spec.Strategy, ours.Strategy, original.Strategy)
	if spec.MinReadySeconds == ours.MinReadySeconds {
		spec.MinReadySeconds = original.MinReadySeconds
	}
	// kube-apiserver refuses a deadline within minReadySeconds, which someone else may have raised.
	deadline := original.ProgressDeadlineSeconds
	deadlineFits := deadline != nil && *deadline > spec.MinReadySeconds
	if deadlineFits && ptr.Equal(spec.ProgressDeadlineSeconds, ours.ProgressDeadlineSeconds) {
		spec.ProgressDeadlineSeconds = new(*deadline)
	}
	if original.NoHistory && ptr.Equal(spec.RevisionHistoryLimit, new(leastHistory)) {
		spec.RevisionHistoryLimit = new(int32(0))
	}
}

// handBackBudgets restores maxSurge and maxUnavailable, each unless someone else has changed it.
func handBackBudgets(live, ours, original *appsv1.DeploymentStrategy) {
	if live.RollingUpdate == nil || original == nil || original.RollingUpdate == nil {
		return
	}
	surge, unavailable := budgetsOf(live)
	ourSurge, ourUnavailable := budgetsOf(ours)
	originalSurge, originalUnavailable := budgetsOf(original)
	if surge == ourSurge {
		surge = originalSurge
	}
	if unavailable == ourUnavailable {
		unavailable = originalUnavailable
	}
	// One restored value and one of someone else's can make two zeros, which kube-apiserver refuses.
	if !workload.AreBothZero(surge, unavailable) {
		live.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable}
	}
}

// budgetsOf returns 0 for a budget that is not set.
func budgetsOf(strategy *appsv1.DeploymentStrategy) (surge, unavailable intstr.IntOrString) {
	if strategy == nil || strategy.RollingUpdate == nil {
		return surge, unavailable
	}
	rolling := strategy.RollingUpdate
	return ptr.Deref(rolling.MaxSurge, surge), ptr.Deref(rolling.MaxUnavailable, unavailable)
}
