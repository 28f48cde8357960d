package intercept

import (
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// restoreMarks gives the workload the stored marks. A replace drops them, and `kubectl rollout undo` brings old ones.
func (a *admission) restoreMarks() {
	a.Object.SetLabels(
		withKeysOf(a.Object.GetLabels(), a.Stored.GetLabels(), v1alpha1.LabelHold, v1alpha1.LabelIntercept),
	)
	a.Object.SetAnnotations(withKeysOf(a.Object.GetAnnotations(), a.Stored.GetAnnotations(),
		v1alpha1.AnnotationHold, v1alpha1.AnnotationHeldBy, v1alpha1.AnnotationObservedGeneration))
}

// mark puts the hold on the result. One that has not changed stays as it is stored, so that a re-apply writes nothing.
func (a *admission) mark(rollout string, hold *workload.Hold) {
	if hold.Rollout != a.lastID() || !driver.Equal(a.Object.Borrowed(), a.Stored.Borrowed()) {
		hold.Applied = new(a.Object.Borrowed())
	}
	if !driver.Equal(hold, a.last) {
		hold.Admitted = a.Stored.GetResourceVersion()
		workload.Mark(a.Object, rollout, hold)
	}
	a.setOwners(a.Sent.GetManagedFields(), hold)
}

// admitOwnWrite leaves every field with its manager. kube-apiserver has just given Tidegate those that it changes, and
// their owner would meet a conflict at its next apply.
func (a *admission) admitOwnWrite() {
	a.setOwners(a.Stored.GetManagedFields(), workload.HoldOf(a.Sent))
}

func (a *admission) setOwners(entries ownership.Entries, hold *workload.Hold) {
	entries = ownership.Writer{Manager: write.FieldManager}.Without(entries)
	if hold != nil && hold.Rejects() {
		entries = ownership.ReturnLeftovers(entries, hold.Owners, a.Object.Template(), hold.Wanted)
	}
	a.Object.SetManagedFields(entries)
}

func (a *admission) lastID() types.UID {
	if a.last == nil {
		return ""
	}
	return a.last.Rollout
}

// withKeysOf makes some keys of a map as they are in another, present or not.
func withKeysOf(into, from map[string]string, keys ...string) map[string]string {
	for _, key := range keys {
		value, present := from[key]
		switch {
		case !present:
			delete(into, key)
		case into == nil:
			into = map[string]string{key: value}
		default:
			into[key] = value
		}
	}
	return into
}

// CallAgain changes the hold that the webhook has just made, if that asks for a last call.
func CallAgain(w Write) workload.Object {
	object := workload.DeepCopy(w.Type, w.Sent)
	made := workload.HoldOf(object)
	if made != nil && made.Admitted == w.Stored.GetResourceVersion() && made.LastCall == workload.LastCallWanted {
		hold := *made
		hold.LastCall = workload.LastCallMade
		workload.Mark(object, driver.HolderOf(object), &hold)
	}
	return object
}
