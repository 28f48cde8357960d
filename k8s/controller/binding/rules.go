package binding

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// minApplyInterval bounds a fight with another controller over a field.
const minApplyInterval = time.Second

// errNothingToReport ends a reconcile and leaves the status as it is. A watch or a timer brings the next one.
var errNothingToReport = errors.New("there is nothing to report yet")

// inputs is what the hub knows about a binding.
type inputs struct {
	binding *v1alpha1.Binding
	cluster *v1alpha1.Cluster
	// revision is nil if it is gone or damaged, or if the binding has no use for it.
	revision *plan.Revision
	member   member.State
}

// wantsObjects is false for a binding that waits for its turn, or is being withdrawn.
func wantsObjects(b *v1alpha1.Binding) bool {
	return b.Spec.Revision != "" && b.Spec.State != v1alpha1.BindingScheduled
}

// desiredObjects returns what the member should have. If the member is to be left alone, it returns a *plan.Obstacle
// or errNothingToReport. A fault of the placement comes before one of the member, since waiting will not mend it.
func desiredObjects(in inputs) ([]*unstructured.Unstructured, error) {
	objects, err := render(in)
	switch {
	case err != nil:
		return nil, err
	case in.member.Trouble != "":
		return nil, unreachable(in.binding.Spec.Cluster, in.member.Cause, in.member.Trouble)
	case in.member.Connection == nil:
		return nil, errNothingToReport // The first heartbeat is on its way.
	case in.binding.Spec.State == v1alpha1.BindingScheduled:
		const message = "It waits for room within maxSurge and maxUnavailable."
		return nil, &plan.Obstacle{Reason: plan.ReasonWaiting, Message: message}
	}
	return objects, nil
}

func render(in inputs) ([]*unstructured.Unstructured, error) {
	b := in.binding
	switch {
	case !wantsObjects(b):
		return nil, nil
	case !in.cluster.Admits(b.Namespace):
		message := fmt.Sprintf("Cluster %s does not admit namespace %s.", in.cluster.Name, b.Namespace)
		return nil, &plan.Obstacle{Reason: plan.ReasonNotAdmitted, Message: message}
	case in.revision == nil:
		const format = "ControllerRevision %s is gone or damaged, so nothing is applied until the next revision."
		message := fmt.Sprintf(format, plan.RevisionName(b.Spec.Placement, b.Spec.Revision))
		return nil, &plan.Obstacle{Reason: plan.ReasonInvalid, Message: message}
	}
	objects, err := in.revision.Render(b.Namespace, b.Spec.Overrides)
	if err != nil {
		return nil, &plan.Obstacle{Reason: plan.ReasonOverrideFailed, Message: fmt.Sprintf("%.900v.", err)}
	}
	return objects, nil
}

// applyStep says what to apply to the member. At most one of its fields is set.
type applyStep struct {
	objects []*managedObject
	// notBefore is set if there is something to apply, but the last apply is too recent.
	notBefore time.Time
	// conflict is set if one of the objects belongs to someone else. Then none is applied.
	conflict *plan.Obstacle
}

// decideApply picks the objects that are new, have changed or have drifted.
func decideApply(b *v1alpha1.Binding, objects []*managedObject, lastApplyAt, now time.Time) applyStep {
	outdated := slices.DeleteFunc(slices.Clone(objects), (*managedObject).upToDate)
	if len(outdated) == 0 {
		return applyStep{}
	}
	if due := lastApplyAt.Add(minApplyInterval); now.Before(due) {
		return applyStep{notBefore: due}
	}
	specIsNew := b.Status.ObservedGeneration != b.Generation || plan.HealthOf(b).Reason == plan.ReasonApplying
	for _, object := range outdated {
		if conflict := object.conflict(b, specIsNew); conflict != nil {
			return applyStep{conflict: conflict}
		}
	}
	return applyStep{objects: outdated}
}

// recordIntent puts what is about to be applied into the binding's status, and reports whether that has to be stored
// first. It has, so that a crash loses track of no object, and leaves no old record that passes for current.
// A repair of drift needs no new record.
func recordIntent(b *v1alpha1.Binding, objects []*managedObject, now time.Time) (mustSave bool) {
	mustSave = !b.Status.Sent.Equal(b.Spec.Assignment)
	for _, object := range objects {
		manifestChanged := object.record.Hash != "" && object.record.Hash != object.hash
		if !object.inInventory || manifestChanged {
			object.record.Hash = ""
			addToInventory(&b.Status, object.record)
			mustSave = true
		}
	}
	if mustSave {
		plan.Send(b)
		plan.Report(b, &plan.Obstacle{Reason: plan.ReasonApplying}, now)
	}
	return mustSave
}

// obsoleteRecords returns the inventory's entries that are no longer desired, the last applied first.
func obsoleteRecords(status *v1alpha1.BindingStatus, desired []*managedObject) []v1alpha1.PlacedObject {
	var obsolete []v1alpha1.PlacedObject
	for _, record := range slices.Backward(status.Objects) {
		isDesired := slices.ContainsFunc(desired, func(object *managedObject) bool {
			return plan.KeyOf(object.record) == plan.KeyOf(record)
		})
		if !isDesired {
			obsolete = append(obsolete, record)
		}
	}
	return obsolete
}

// addToInventory adds or replaces an entry of status.objects. An object that is placed again is no longer kept.
func addToInventory(status *v1alpha1.BindingStatus, record v1alpha1.PlacedObject) {
	status.Kept = slices.DeleteFunc(status.Kept, sameObject(record))
	if i := slices.IndexFunc(status.Objects, sameObject(record)); i >= 0 {
		status.Objects[i] = record
	} else {
		status.Objects = append(status.Objects, record)
	}
}

// sameObject returns a match for the records that name the same object as this one.
func sameObject(record v1alpha1.PlacedObject) func(v1alpha1.PlacedObject) bool {
	key := plan.KeyOf(record)
	return func(other v1alpha1.PlacedObject) bool { return plan.KeyOf(other) == key }
}

func withdrawn(status *v1alpha1.BindingStatus) *plan.Obstacle {
	message := "The objects have been removed."
	if len(status.Kept) > 0 {
		message = "The objects have been removed, except those that are kept."
	}
	return &plan.Obstacle{Reason: plan.ReasonWithdrawn, Message: message}
}

func unreachable(cluster, cause, trouble string) *plan.Obstacle {
	message := fmt.Sprintf("Cluster %s is unreachable, and catches up when that ends. %s", cluster, trouble)
	return &plan.Obstacle{Reason: plan.ReasonUnreachable, Cause: cause, Message: message}
}
