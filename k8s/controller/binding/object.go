package binding

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// item is one object that the member should have.
type item struct {
	ref    member.Ref
	wanted *unstructured.Unstructured
	hash   string
	// record is its entry in the inventory, and listed is false if that is yet to be stored.
	record v1alpha1.PlacedObject
	listed bool
	// live is nil if the member lacks it.
	live *unstructured.Unstructured
}

// newItem marks the object by names, not UIDs, so that a placement restored from a backup knows it again.
func newItem(b *v1alpha1.Binding, ref member.Ref, wanted *unstructured.Unstructured) *item {
	wanted.SetLabels(labels.Merge(wanted.GetLabels(), labels.Set{v1alpha1.LabelPlacement: b.Spec.Placement}))
	wanted.SetAnnotations(labels.Merge(wanted.GetAnnotations(), labels.Set{v1alpha1.LabelCluster: b.Spec.Cluster}))
	it := &item{ref: ref, wanted: wanted, hash: plan.Hash(wanted.Object), record: plan.NameOf(wanted)}
	if i := slices.IndexFunc(b.Status.Objects, it.is); i >= 0 {
		it.record, it.listed = b.Status.Objects[i], true
	}
	return it
}

func (it *item) is(object v1alpha1.PlacedObject) bool {
	return plan.KeyOf(object) == plan.KeyOf(it.record)
}

// asApplied reports whether the object is as our last apply left it. Whoever changes or removes one
// of our fields takes it out of our entry in managedFields. So that entry shows drift, with no
// request, and with no knowledge of defaults or of fields that others own.
func (it *item) asApplied() bool {
	return it.live != nil && markOf(it.live) == markOf(it.wanted) && it.record.Hash == it.hash &&
		string(it.live.GetUID()) == it.record.UID &&
		it.live.GetGeneration() >= it.record.Generation &&
		ourFields(it.live) == it.record.Fields
}

func (it *item) applied(live *unstructured.Unstructured) {
	it.live, it.record = live, plan.NameOf(it.wanted)
	it.record.UID, it.record.Generation, it.record.Hash, it.record.Fields = string(
		live.GetUID(),
	), live.GetGeneration(), it.hash, ourFields(
		live,
	)
}

func ourEntry(object *unstructured.Unstructured) metav1.ManagedFieldsEntry {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == member.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply {
			return entry
		}
	}
	return metav1.ManagedFieldsEntry{}
}

func ourFields(object *unstructured.Unstructured) string {
	entry := ourEntry(object)
	return plan.Hash([]any{entry.FieldsV1, entry.Time})
}

// dropsReplicas reports whether the apply would give spec.replicas up, and so set it back to 1.
func (it *item) dropsReplicas() bool {
	if replicas, _, _ := unstructured.NestedFieldNoCopy(
		it.wanted.Object,
		"spec",
		"replicas",
	); replicas != nil ||
		it.live == nil {
		return false
	}
	var ours map[string]any
	text, _ := json.Marshal(ourEntry(it.live).FieldsV1)
	_ = json.Unmarshal(text, &ours) // It has come from JSON.
	_, owned, _ := unstructured.NestedFieldNoCopy(ours, "f:spec", "f:replicas")
	return owned
}

// markOf returns the name of the binding that an object belongs to.
func markOf(object *unstructured.Unstructured) string {
	return plan.BindingName(object.GetLabels()[v1alpha1.LabelPlacement], object.GetAnnotations()[v1alpha1.LabelCluster])
}

// conflict names the owner of an object that the binding may not write. Fresh is true if its spec has not been applied yet.
func (it *item) conflict(b *v1alpha1.Binding, fresh bool) error {
	if it.live == nil || markOf(it.live) == b.Name {
		return nil
	}
	placement, cluster := it.live.GetLabels()[v1alpha1.LabelPlacement], it.live.GetAnnotations()[v1alpha1.LabelCluster]
	owner, force := fmt.Sprintf("placement %s, as cluster %.63s", placement, cluster), b.Spec.ApplyStrategy.Force
	switch unmarked := placement == "" || cluster == ""; {
	case unmarked && (force || it.record.UID == string(it.live.GetUID())):
		return nil
	case unmarked:
		owner = managersOf(it.live)
	case force && (fresh || it.record.UID == ""):
		// Only once for each spec: two placements that both force must not take turns for ever.
		return nil
	}
	return &plan.Obstacle{
		Reason: plan.ReasonConflict,
		Message: fmt.Sprintf(
			"%s already exists and belongs to %s. Remove it there, or take it over with applyStrategy.force.",
			it.record,
			owner,
		),
	}
}

func managersOf(object *unstructured.Unstructured) string {
	var names []string
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" && !slices.Contains(names, entry.Manager) && len(names) < 3 {
			names = append(names, entry.Manager)
		}
	}
	if len(names) == 0 {
		return "someone else"
	}
	return strings.Join(names, " and ")
}

// unready returns "" if kstatus calls the object current. It leaves kstatus's counts out, since each new message is a write.
func (it *item) unready() string {
	switch result, err := status.Compute(it.live); {
	case err != nil:
		return fmt.Sprintf("The status of %s cannot be read.", it.record)
	case result.Status == status.CurrentStatus:
		return ""
	case result.Status == status.FailedStatus && len(result.Conditions) > 0:
		return fmt.Sprintf("%s is not ready: %.100s.", it.record, result.Conditions[0].Reason)
	}
	return fmt.Sprintf("%s is not ready.", it.record)
}
