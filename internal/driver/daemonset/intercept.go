package daemonset

import (
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// UpdateOriginal copies the update strategy if its type is not the stored one, or if the writer names the type.
func (o object) UpdateOriginal(original *workload.Borrowed, stored workload.Object, applied ownership.Applied) {
	sent := o.Spec.UpdateStrategy.Type
	isNamed := applied.Has("spec", "updateStrategy", "type") ||
		workload.NamedSpec(o, stored, &o.Spec).UpdateStrategy.Type == sent
	setsType := isNamed || sent != stored.(object).Spec.UpdateStrategy.Type
	if own := original.DaemonSetStrategy; own == nil || (setsType && own.Type != sent) {
		*original = o.Borrowed()
	}
}

func (o object) CheckBorrowed() error {
	if o.isOnDelete() {
		return nil
	}
	surge, unavailable := o.ownBudgets()
	switch {
	case o.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType:
		return errors.New("spec.updateStrategy.type must be RollingUpdate or OnDelete")
	case !workload.IsBudget(surge) || workload.IsAboveAll(surge):
		return errors.New("spec.updateStrategy.rollingUpdate.maxSurge must be a count, or from 0% to 100%")
	case !workload.IsBudget(unavailable) || workload.IsAboveAll(unavailable):
		return errors.New("spec.updateStrategy.rollingUpdate.maxUnavailable must be a count, or from 0% to 100%")
	case batch.IsZero(surge) == batch.IsZero(unavailable):
		return errors.New("exactly one of maxSurge and maxUnavailable in spec.updateStrategy.rollingUpdate must be 0")
	}
	return nil
}

func (o object) KeepSteering(stored workload.Object, _ *workload.Hold) {
	o.SetBorrowed(stored.Borrowed())
}

// SteerArrival leaves the new template in place where it can, so that later webhooks get to rewrite it. One that may
// select other nodes must wait outside: whatever the strategy, Kubernetes would start and remove pods for it at once.
func (o object) SteerArrival(_ workload.Object, hold *workload.Hold) {
	o.steer()
	hold.Reverted = maySelectOtherNodes(&hold.Previous, o.Template())
	if hold.Reverted {
		hold.Previous.DeepCopyInto(o.Template())
	}
}

// SteerReturn leaves that to the controller. Every tool waits for it, since ShowHold holds the generation back.
func (o object) SteerReturn(workload.Object, *workload.Hold) bool { return false }

// ShowHold marks a rejected template as a failure, and keeps a live rollout from reading as complete.
func (o object) ShowHold(stored workload.Object, hold *workload.Hold, now time.Time) {
	status := &o.Status
	isFailure := func(condition appsv1.DaemonSetCondition) bool { return condition.Type == workload.ConditionStalled }
	status.Conditions = slices.DeleteFunc(status.Conditions, isFailure)
	switch {
	case hold.HandedBack:
	case hold.Rejected:
		failure := appsv1.DaemonSetCondition{
			Type:               workload.ConditionStalled,
			Status:             corev1.ConditionTrue,
			Reason:             workload.ReasonRejected,
			Message:            workload.RejectionMessage(stored),
			LastTransitionTime: metav1.NewTime(now),
		}
		earlier := stored.(object).Status.Conditions
		if i := slices.IndexFunc(earlier, isFailure); i >= 0 {
			failure = earlier[i]
		}
		status.Conditions = append(status.Conditions, failure)
	default:
		workload.HoldBackGeneration(o, &status.ObservedGeneration)
	}
}
