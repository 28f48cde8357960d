package statefulset

import (
	"cmp"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/k8s/plan/batch"
	plan "tidegate.dev/tidegate/k8s/plan/statefulset"
)

// UpdateOriginal copies each part of the update strategy that differs from the stored one, and a partition that the
// writer names.
func (o object) UpdateOriginal(original *workload.Borrowed, stored workload.Object, applied ownership.Applied) {
	sent := o.Borrowed().UpdateStrategy
	ours := stored.Borrowed().UpdateStrategy
	updated := cmp.Or(original.UpdateStrategy, sent).DeepCopy()
	original.UpdateStrategy = updated
	if sent.Type != ours.Type {
		updated.Type = sent.Type
	}
	named := workload.NamedSpec(o, stored, &o.Spec).UpdateStrategy.RollingUpdate
	namesPartition := applied.Has("spec", "updateStrategy", "rollingUpdate", "partition") ||
		(named != nil && ptr.Equal(named.Partition, new(partitionOf(sent))))
	if !namesPartition && driver.Equal(sent.RollingUpdate, ours.RollingUpdate) {
		if updated.Type != appsv1.RollingUpdateStatefulSetStrategyType {
			updated.RollingUpdate = nil // The one that was sent is ours, which an apply does not remove.
		}
		return
	}
	if sent.RollingUpdate == nil {
		updated.RollingUpdate = nil
		return
	}
	rolling := ptr.Deref(updated.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	ourRolling := ptr.Deref(ours.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	if namesPartition || !ptr.Equal(sent.RollingUpdate.Partition, ourRolling.Partition) {
		rolling.Partition = sent.RollingUpdate.Partition
	}
	if !ptr.Equal(sent.RollingUpdate.MaxUnavailable, ourRolling.MaxUnavailable) {
		rolling.MaxUnavailable = sent.RollingUpdate.MaxUnavailable
	}
	updated.RollingUpdate = &rolling
}

func (o object) SetBorrowed(values workload.Borrowed) {
	o.Spec.UpdateStrategy = ptr.Deref(values.UpdateStrategy.DeepCopy(), o.Spec.UpdateStrategy)
}

func (o object) CheckBorrowed() error {
	strategy := &o.Spec.UpdateStrategy
	isRolling := strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
	switch {
	case !isRolling && strategy.Type != appsv1.OnDeleteStatefulSetStrategyType:
		return errors.New("spec.updateStrategy.type must be RollingUpdate or OnDelete")
	case strategy.RollingUpdate == nil:
		return nil
	case !isRolling:
		return errors.New("spec.updateStrategy.rollingUpdate may not be set when the type is OnDelete")
	case partitionOf(strategy) < 0:
		return errors.New("spec.updateStrategy.rollingUpdate.partition cannot be negative")
	}
	unavailable := ptr.Deref(strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
	if !workload.IsBudget(unavailable) || workload.IsAboveAll(unavailable) || batch.IsZero(unavailable) {
		return errors.New("spec.updateStrategy.rollingUpdate.maxUnavailable must be at least 1, or from 1% to 100%")
	}
	return nil
}

func (o object) KeepSteering(stored workload.Object, _ *workload.Hold) {
	o.SetBorrowed(stored.Borrowed())
}

// SteerArrival raises the partition above every pod.
func (o object) SteerArrival(stored workload.Object, hold *workload.Hold) {
	if before := stored.(object); len(hold.Superseded) == 0 && before.isObserved() {
		hold.PreviousRevision = before.Status.UpdateRevision
	}
	o.steer(plan.Claimed())
}

// SteerReturn leaves that to the controller. Every tool waits for it, since ShowHold holds the generation back.
func (o object) SteerReturn(workload.Object, *workload.Hold) bool { return false }

// ShowHold marks a rejected template as a failure, and keeps a live rollout from reading as complete, as it would
// whenever the pods above the partition are ready.
func (o object) ShowHold(stored workload.Object, hold *workload.Hold, now time.Time) {
	status := &o.Status
	status.Conditions = slices.DeleteFunc(status.Conditions, isRejection)
	switch {
	case hold.HandedBack:
	case hold.Rejected:
		failure := appsv1.StatefulSetCondition{
			Type:               workload.ConditionStalled,
			Status:             corev1.ConditionTrue,
			Reason:             workload.ReasonRejected,
			Message:            workload.RejectionMessage(stored),
			LastTransitionTime: metav1.NewTime(now),
		}
		earlier := stored.(object).Status.Conditions
		if i := slices.IndexFunc(earlier, isRejection); i >= 0 {
			failure = earlier[i]
		}
		status.Conditions = append(status.Conditions, failure)
	default:
		workload.HoldBackGeneration(o, &status.ObservedGeneration)
	}
	// While the hold has only a guess, the current revision is what tells the stable one.
	isKnown := !hold.Pending || hold.Inherited || *stored.(object).Spec.Replicas == 0
	isAdoptedAgain := hold.Reverted && status.CurrentRevision == status.UpdateRevision
	if isKnown && !isAdoptedAgain && !hold.HandedBack && hold.PreviousRevision != "" {
		// Kubernetes makes a template the current revision once every pod runs it, so also at size 0. Pods below the
		// partition would then start on it, even after it has been rejected or superseded.
		status.CurrentRevision = hold.PreviousRevision
	}
}

func isRejection(condition appsv1.StatefulSetCondition) bool {
	return condition.Type == workload.ConditionStalled
}
