package ownership

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Applied is the fields that one manager's latest server-side apply named.
type Applied struct{ fields *fieldpath.Set }

// AppliedBy returns what a manager has applied, which is nothing if it writes in some other way.
func AppliedBy(entries Entries, manager string) Applied {
	for _, entry := range entries {
		if entry.Manager == manager && isApply(entry) {
			return Applied{fieldsOf(entry)}
		}
	}
	return Applied{fieldpath.NewSet()}
}

// Any reports whether the manager uses server-side apply.
func (a Applied) Any() bool { return !a.fields.Empty() }

// Has reports whether the field at a path of names was applied.
func (a Applied) Has(names ...any) bool { return a.fields.Has(fieldpath.MakePathOrDie(names...)) }

// HasChangeBetween reports whether any part was applied in which two templates differ.
func (a Applied) HasChangeBetween(one, other *corev1.PodTemplateSpec) bool {
	// An item of a list differs if any of its fields does, also one that someone else has written.
	return !filter(a.fields.Leaves(), compare(one, other).has).Empty()
}

// TemplateAppliers returns the parts of the template that each manager has applied.
func TemplateAppliers(entries Entries) (record Entries) {
	for _, entry := range entries {
		if owned := filter(fieldsOf(entry), inTemplate); isApply(entry) && !owned.Empty() {
			record = append(record, withFields(entry, owned))
		}
	}
	return record
}

// ReturnLeftovers gives the managers in a record those of their fields that the template in place has and the applied
// one has dropped. Their next apply then drops them again, as it does only with what they own.
func ReturnLeftovers(entries, record Entries, inPlace, applied *corev1.PodTemplateSpec) Entries {
	changes := compare(inPlace, applied)
	isLeftover := func(path fieldpath.Path) bool { return changes.has(path) && valueAt(changes.after, path[2:]) == nil }
	entries = slices.Clone(entries)
	for _, before := range record {
		if leftovers := filter(fieldsOf(before), isLeftover); isApply(before) && !leftovers.Empty() {
			entries = give(entries, before, leftovers)
		}
	}
	return entries
}

// IsChangedByAnnotators reports whether the parts in which two templates differ have managers, none of whom owns
// anything in the template's spec.
func IsChangedByAnnotators(entries Entries, before, after *corev1.PodTemplateSpec) bool {
	changes := compare(before, after)
	inPodSpec := func(path fieldpath.Path) bool {
		return inTemplate(path) && len(path) > 2 && path[2].FieldName != nil && *path[2].FieldName == "spec"
	}
	hasManager := false
	for _, entry := range entries {
		fields := fieldsOf(entry).Leaves()
		if filter(fields, changes.has).Empty() {
			continue
		}
		if !filter(fields, inPodSpec).Empty() {
			return false
		}
		hasManager = true
	}
	return hasManager
}

func isApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}
