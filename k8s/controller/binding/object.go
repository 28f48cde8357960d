package binding

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// managersNamed bounds the field managers that a message names.
const managersNamed = 3

// managedObject is one object that the member should have.
type managedObject struct {
	ref member.Ref
	// desired is the manifest with its overrides and the binding's mark, and hash is the hash of that.
	desired *unstructured.Unstructured
	hash    string
	// live is the object as the member has it, or nil.
	live *unstructured.Unstructured
	// record is its entry for the inventory, status.objects. inInventory says whether the binding came with one.
	record      v1alpha1.PlacedObject
	inInventory bool
}

// newManagedObject marks the manifest as the binding's. The mark has names, not UIDs, so that a placement that is
// restored from a backup knows its objects again.
func newManagedObject(b *v1alpha1.Binding, ref member.Ref, desired *unstructured.Unstructured) *managedObject {
	desired.SetLabels(labels.Merge(desired.GetLabels(), labels.Set{v1alpha1.LabelPlacement: b.Spec.Placement}))
	desired.SetAnnotations(labels.Merge(desired.GetAnnotations(), labels.Set{v1alpha1.LabelCluster: b.Spec.Cluster}))
	o := &managedObject{ref: ref, desired: desired, hash: plan.Hash(desired.Object), record: plan.NameOf(desired)}
	if i := slices.IndexFunc(b.Status.Objects, sameObject(o.record)); i >= 0 {
		o.record = b.Status.Objects[i]
		o.inInventory = true
	}
	return o
}

// upToDate reports whether the member has the desired object, as our last apply left it. Whoever changes or removes
// one of our fields takes it out of our entry in managedFields. So that entry shows drift, with no request, and with
// no knowledge of defaults or of fields that others own.
func (o *managedObject) upToDate() bool {
	return o.live != nil &&
		bindingNameOf(o.live) == bindingNameOf(o.desired) &&
		o.record.Hash == o.hash &&
		o.record.UID == string(o.live.GetUID()) &&
		o.record.Generation <= o.live.GetGeneration() &&
		o.record.Fields == hashOfOurFields(o.live)
}

// markApplied takes the member's answer to an apply.
func (o *managedObject) markApplied(live *unstructured.Unstructured) {
	o.live = live
	o.record = plan.NameOf(o.desired)
	o.record.UID = string(live.GetUID())
	o.record.Generation = live.GetGeneration()
	o.record.Hash = o.hash
	o.record.Fields = hashOfOurFields(live)
}

// dropsReplicas reports whether an apply would give spec.replicas up, and so set it back to 1.
func (o *managedObject) dropsReplicas() bool {
	replicas, _, _ := unstructured.NestedFieldNoCopy(o.desired.Object, "spec", "replicas")
	if replicas != nil || o.live == nil {
		return false
	}
	var ours map[string]any
	text, _ := json.Marshal(ourManagedFields(o.live).FieldsV1)
	_ = json.Unmarshal(text, &ours) // It has come from JSON.
	_, owned, _ := unstructured.NestedFieldNoCopy(ours, "f:spec", "f:replicas")
	return owned
}

// conflict names the owner of an object that the binding may not write. It returns nil if the binding may.
// specIsNew is true until the binding's present spec has been applied.
func (o *managedObject) conflict(b *v1alpha1.Binding, specIsNew bool) *plan.Obstacle {
	if o.live == nil || owns(b, o.live) {
		return nil
	}
	force := b.Spec.ApplyStrategy.Force
	placement, cluster := markOf(o.live)
	var owner string
	if placement == "" || cluster == "" {
		lostOurMark := o.record.UID == string(o.live.GetUID())
		if force || lostOurMark {
			return nil
		}
		owner = managersOf(o.live)
	} else {
		// Force takes another placement's object only once for each spec. Otherwise two placements that both
		// force would take turns for ever.
		neverApplied := o.record.UID == ""
		if force && (specIsNew || neverApplied) {
			return nil
		}
		owner = fmt.Sprintf("placement %s, as cluster %.63s", placement, cluster)
	}
	const format = "%s already exists and belongs to %s. Remove it there, or take it over with applyStrategy.force."
	return &plan.Obstacle{Reason: plan.ReasonConflict, Message: fmt.Sprintf(format, o.record, owner)}
}

// markOf returns the names by which a binding has marked an object as its own.
func markOf(object *unstructured.Unstructured) (placement, cluster string) {
	return object.GetLabels()[v1alpha1.LabelPlacement], object.GetAnnotations()[v1alpha1.LabelCluster]
}

func bindingNameOf(object *unstructured.Unstructured) string { return plan.BindingName(markOf(object)) }

// owns reports whether an object exists and has the binding's mark.
func owns(b *v1alpha1.Binding, live *unstructured.Unstructured) bool {
	return live != nil && bindingNameOf(live) == b.Name
}

func ourManagedFields(object *unstructured.Unstructured) metav1.ManagedFieldsEntry {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == member.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply {
			return entry
		}
	}
	return metav1.ManagedFieldsEntry{}
}

func hashOfOurFields(object *unstructured.Unstructured) string {
	entry := ourManagedFields(object)
	return plan.Hash([]any{entry.FieldsV1, entry.Time})
}

// managersOf names an object's first few field managers, for a message.
func managersOf(object *unstructured.Unstructured) string {
	var names []string
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" && !slices.Contains(names, entry.Manager) && len(names) < managersNamed {
			names = append(names, entry.Manager)
		}
	}
	if len(names) == 0 {
		return "someone else"
	}
	return strings.Join(names, " and ")
}
