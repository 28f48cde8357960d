package ownership

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// fieldsOf returns no fields for an entry that cannot be read, which kube-apiserver would not have stored.
func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil || fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

func withFields(entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) metav1.ManagedFieldsEntry {
	text, _ := fields.ToJSON() // Every path has come from JSON.
	entry.FieldsV1 = metav1.NewFieldsV1(string(text))
	return entry
}

func filter(fields *fieldpath.Set, keep func(fieldpath.Path) bool) *fieldpath.Set {
	kept := fieldpath.NewSet()
	for path := range fields.All() {
		if keep(path) {
			kept.Insert(path)
		}
	}
	return kept
}

// specField returns the field of the spec that a path leads into, or "".
func specField(path fieldpath.Path) string {
	if len(path) < 2 || path[0].FieldName == nil || *path[0].FieldName != "spec" || path[1].FieldName == nil {
		return ""
	}
	return *path[1].FieldName
}

func inTemplate(path fieldpath.Path) bool { return specField(path) == "template" }

// templateChanges is the difference between two pod templates.
type templateChanges struct{ before, after map[string]any }

func compare(before, after *corev1.PodTemplateSpec) templateChanges {
	// Kubernetes' types always convert.
	from, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(before)
	to, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(after)
	return templateChanges{before: from, after: to}
}

// has reports whether a path of the workload leads to a part of the template that differs.
func (c templateChanges) has(path fieldpath.Path) bool {
	return inTemplate(path) && !reflect.DeepEqual(valueAt(c.before, path[2:]), valueAt(c.after, path[2:]))
}

// valueAt returns nil if the path leads nowhere.
func valueAt(node any, path fieldpath.Path) any {
	for _, step := range path {
		if step.FieldName != nil {
			fields, _ := node.(map[string]any)
			node = fields[*step.FieldName]
			continue
		}
		items, _ := node.([]any)
		i := slices.IndexFunc(items, func(item any) bool { return selects(step, item) })
		if i < 0 {
			return nil
		}
		node = items[i]
	}
	return node
}

// selects reports whether a step names an item of a list: by its keys, such as a container's name, or by its value.
func selects(step fieldpath.PathElement, item any) bool {
	if step.Key == nil {
		return step.Value != nil && value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	for _, key := range *step.Key {
		if !value.Equals(key.Value, value.NewValueInterface(fields[key.Name])) {
			return false
		}
	}
	return true
}
