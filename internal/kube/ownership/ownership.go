// Package ownership gives the fields that a rollout has written back to their previous managers.
//
// kube-apiserver moves every field that a write changes to the writer, even if a later write
// restores its value. Helm 4 or Flux could then neither change that field nor remove it. So a
// rollout records who owned what it is about to write, and ends with a write of managedFields alone.
package ownership

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Entries is a workload's metadata.managedFields, or a part of them.
type Entries = []metav1.ManagedFieldsEntry

// Writer is who rolls a workload out.
type Writer struct {
	// Manager is its name in managedFields.
	Manager string
	// Borrowed names the fields of the spec that it steers, and then hands back.
	Borrowed []string
}

// Record returns who owns the borrowed fields and the parts of the template that are about to change.
// The writer's own entry has all that it owns of the template from earlier rollouts.
func (w Writer) Record(entries Entries, previous, next *corev1.PodTemplateSpec) Entries {
	changes := compare(previous, next)
	var record Entries
	for _, entry := range entries {
		owned := filter(fieldsOf(entry), func(path fieldpath.Path) bool {
			if w.is(entry) {
				return inTemplate(path)
			}
			return w.borrows(path) || changes.has(path)
		})
		if !owned.Empty() {
			record = append(record, withFields(entry, owned))
		}
	}
	return record
}

// Restore returns the entries as they should be once the workload is handed back with the current
// template. The writer keeps what differs from the previous template, and what it had before.
//
// Without a record it is not known what the writer had before, so it keeps its part of the template:
// a GitOps tool that leaves the writer's fields alone would otherwise put an old image back.
func (w Writer) Restore(entries, record Entries, previous, current *corev1.PodTemplateSpec) Entries {
	changes := compare(previous, current)
	restored := slices.Clone(entries)
	for i, entry := range restored {
		if w.is(entry) {
			kept := filter(fieldsOf(entry), func(path fieldpath.Path) bool {
				return changes.has(path) || (inTemplate(path) && record == nil)
			})
			restored[i] = withFields(entry, kept)
		}
	}
	for _, before := range record {
		returned := filter(fieldsOf(before), func(path fieldpath.Path) bool { return !changes.has(path) })
		restored = give(restored, before, returned)
	}
	return slices.DeleteFunc(restored, func(entry metav1.ManagedFieldsEntry) bool { return fieldsOf(entry).Empty() })
}

// HasEntry reports whether the writer manages any field.
func (w Writer) HasEntry(entries Entries) bool { return slices.ContainsFunc(entries, w.is) }

// Without returns all entries but the writer's.
func (w Writer) Without(entries Entries) Entries {
	return slices.DeleteFunc(slices.Clone(entries), w.is)
}

// give adds fields to the entry of the manager that before describes. A manager that has lost all
// its fields has no entry left, and gets its old one back.
func give(entries Entries, before metav1.ManagedFieldsEntry, fields *fieldpath.Set) Entries {
	i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return SameManager(entry, before) })
	if i < 0 {
		return append(entries, withFields(before, fields))
	}
	owned := fieldsOf(entries[i]).Union(fields)
	if owned.Equals(fieldsOf(before)) {
		entries[i] = before
	} else {
		entries[i] = withFields(entries[i], owned)
	}
	return entries
}

// SameManager reports whether kube-apiserver would keep two entries as one.
func SameManager(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.APIVersion == b.APIVersion &&
		a.Subresource == b.Subresource
}

func (w Writer) is(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == w.Manager && entry.Operation == metav1.ManagedFieldsOperationUpdate &&
		entry.Subresource == ""
}

func (w Writer) borrows(path fieldpath.Path) bool {
	return slices.Contains(w.Borrowed, specField(path))
}

// HandBack has the arguments of Restore that do not change while the workload's entries do.
type HandBack struct {
	Writer Writer
	// Record is what Writer.Record returned when the rollout began.
	Record            Entries
	Previous, Current *corev1.PodTemplateSpec
	// KeepsNothing is true where the others have kept their fields all along, and the writer is to own none.
	KeepsNothing bool
}

// Entries returns what the live entries should become.
func (h HandBack) Entries(live Entries) Entries {
	if h.KeepsNothing {
		return h.Writer.Without(live)
	}
	return h.Writer.Restore(live, h.Record, h.Previous, h.Current)
}
