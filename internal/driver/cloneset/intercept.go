package cloneset

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// UpdateOriginal copies each field that differs from the stored one, or that the writer has named.
func (o object) UpdateOriginal(original *workload.Borrowed, stored workload.Object, applied ownership.Applied) {
	sent, ours, updated := o.strategy(), stored.(object).strategy(), strategyOf(original)
	namedSpec := workload.NamedSpec(o, stored, &o.Spec)
	replacesAll := namedSpec == &o.Spec
	manifest := object{&kruise.CloneSet{Spec: *namedSpec}}.strategy()
	// In v1alpha1 the way of updating a pod is the strategy's type.
	namesType := o.ReadAs() == kruise.V1alpha1 && applied.Has("spec", "updateStrategy", "type")
	for _, f := range settings {
		isNamed := replacesAll || (f.get(&manifest) != nil && f.isSame(&manifest, &sent)) ||
			applied.Has("spec", "updateStrategy", f.name) || (f.name == namePolicy && namesType) ||
			applied.Has("spec", "updateStrategy", "rollingUpdate", f.name)
		if isNamed || !f.isSame(&sent, &ours) {
			f.copy(&updated, &sent)
		}
	}
	*original = updated.borrowed()
}

// CheckBorrowed restates what OpenKruise's validating webhook asks of those fields.
func (o object) CheckBorrowed() error {
	own := o.strategy()
	policies := []string{kruise.ReCreate, kruise.InPlaceIfPossible, kruise.InPlaceOnly}
	if o.ReadAs() == kruise.V1beta1 {
		policies = append(policies, kruise.OnDelete)
	}
	if !slices.Contains(policies, own.policy) {
		return fmt.Errorf("spec.updateStrategy: %q is not one of %q", own.policy, policies)
	}
	for _, f := range settings {
		if value, isAmount := f.get(&own).(*amount); isAmount && !workload.IsBudget(*value) {
			return fmt.Errorf("spec.updateStrategy: %s must be a count or a percentage", f.name)
		}
	}
	surge, unavailable := own.budgets()
	switch {
	case own.policy == kruise.InPlaceOnly && batch.RoundUp(surge, o.Size()) > 0:
		return errors.New("spec.updateStrategy: maxSurge must be 0 with InPlaceOnly")
	case own.policy != kruise.OnDelete && o.Size() > 0 && workload.AreBothZero(surge, unavailable):
		return errors.New("spec.updateStrategy: maxUnavailable may not be 0 when maxSurge is 0")
	}
	return own.Priorities.Check()
}

// KeepSteering lets the fields of the update strategy that are not borrowed change at once. The guard compares all of
// it, and lets such a write through only if the hold changes too.
func (o object) KeepSteering(stored workload.Object, hold *workload.Hold) {
	o.SetBorrowed(stored.Borrowed())
	o.DropEmptyDefault(stored.(object).CloneSet)
	if !driver.Equal(o.Spec.UpdateStrategy, stored.(object).Spec.UpdateStrategy) {
		hold.Admitted = stored.GetResourceVersion()
	}
}

// SteerArrival parks the CloneSet.
func (o object) SteerArrival(stored workload.Object, hold *workload.Hold) {
	if before := stored.(object); len(hold.Superseded) == 0 && before.IsObserved() {
		hold.PreviousRevision = kruise.Hash(before.Status.UpdateRevision)
	}
	o.park()
}

// SteerReturn leaves that to the controller. Tools wait for it, since ShowHold hides the observed generation.
func (o object) SteerReturn(workload.Object, *workload.Hold) bool { return false }

// ShowHold marks a rejected template as a failure, and keeps a live rollout from reading as complete.
//
// For the latter it negates status.observedGeneration. A custom resource's status cannot bring an annotation with the
// true value along, and OpenKruise would carry a condition on after the hand-back, whereas it corrects this field.
func (o object) ShowHold(stored workload.Object, hold *workload.Hold, now time.Time) {
	status := &o.Status
	before := stored.(object)
	status.Conditions = slices.DeleteFunc(status.Conditions, isRejection)
	status.ObservedGeneration = o.ObservedGeneration()
	switch {
	case hold.HandedBack:
		return
	case hold.Rejected:
		status.Conditions = append(status.Conditions, before.rejection(now))
	default:
		status.ObservedGeneration = -status.ObservedGeneration
	}
	// While the hold has only a guess, the current revision is what tells the stable one.
	isKnown := !hold.Pending || hold.Inherited || before.Size() == 0
	isAdoptedAgain := hold.Reverted && status.CurrentRevision == status.UpdateRevision &&
		kruise.Hash(status.UpdateRevision) != hold.NextRevision && o.ObservedGeneration() == before.Generation
	if isKnown && !isAdoptedAgain && hold.PreviousRevision != "" {
		// OpenKruise makes a template the current revision once every pod runs it, so also at size 0. Pods within the
		// partition would then start on it, even after it has been rejected or superseded.
		status.CurrentRevision = o.RevisionName(hold.PreviousRevision)
	}
}

// rejection returns the condition by which kstatus knows a failed object of any kind.
func (o object) rejection(now time.Time) kruise.Condition {
	if i := slices.IndexFunc(o.Status.Conditions, isRejection); i >= 0 {
		return o.Status.Conditions[i]
	}
	return kruise.Condition{
		Type:               workload.ConditionStalled,
		Status:             corev1.ConditionTrue,
		Reason:             workload.ReasonRejected,
		Message:            workload.RejectionMessage(o),
		LastTransitionTime: metav1.NewTime(now),
	}
}

func isRejection(condition kruise.Condition) bool { return condition.Type == workload.ConditionStalled }

// budgets returns maxSurge and maxUnavailable, with OpenKruise's defaults.
func (s strategy) budgets() (surge, unavailable amount) {
	return ptr.Deref(s.MaxSurge, amount{}), ptr.Deref(s.MaxUnavailable, batch.Percent(20))
}
