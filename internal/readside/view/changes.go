package view

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/store"
)

// plainKey matches a key that can follow a dot in a path. Any other goes in brackets.
var plainKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// TemplateChanges lists each field in which two pod templates differ, with its values. Those may be env values.
func TemplateChanges(previous, next *corev1.PodTemplateSpec) []store.FieldChange {
	// A pod template always converts.
	before, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(previous)
	after, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(next)
	changes := changeList{}
	changes.compare("spec.template", before, after)
	return changes
}

// ImageChanges is TemplateChanges for a target that has no pod template.
func ImageChanges(change driver.Change) []store.FieldChange {
	changes := changeList{}
	for _, key := range slices.Sorted(maps.Keys(change.Images)) {
		var before any
		if image, known := change.PreviousImages[key]; known {
			before = image
		}
		changes.compare("images["+key+"]", before, change.Images[key])
	}
	return changes
}

type changeList []store.FieldChange

// compare adds the differences between two values of JSON, of which nil is one that is missing. It goes down to single
// values, so that a path alone tells what changes.
func (c *changeList) compare(path string, before, after any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	fieldsBefore, _ := before.(map[string]any)
	fieldsAfter, _ := after.(map[string]any)
	itemsBefore, _ := before.([]any)
	itemsAfter, _ := after.([]any)
	switch {
	case len(fieldsBefore)+len(fieldsAfter) > 0:
		c.compareFields(path, fieldsBefore, fieldsAfter)
	case len(itemsBefore)+len(itemsAfter) > 0:
		c.compareItems(path, itemsBefore, itemsAfter)
	case before == nil:
		*c = append(*c, store.FieldChange{Path: path, Action: store.FieldAdded, To: asText(after)})
	case after == nil:
		*c = append(*c, store.FieldChange{Path: path, Action: store.FieldRemoved, From: asText(before)})
	default:
		*c = append(*c,
			store.FieldChange{Path: path, Action: store.FieldChanged, From: asText(before), To: asText(after)})
	}
}

func (c *changeList) compareFields(path string, before, after map[string]any) {
	for _, key := range keysOfEither(before, after) {
		step := "[" + key + "]"
		if plainKey.MatchString(key) {
			step = "." + key
		}
		c.compare(path+step, before[key], after[key])
	}
}

// compareItems matches items by name where each has its own, as containers do, and otherwise by position.
func (c *changeList) compareItems(path string, before, after []any) {
	namesBefore, namedBefore := byName(before)
	namesAfter, namedAfter := byName(after)
	if len(namedBefore) < len(before) || len(namedAfter) < len(after) {
		for i := range max(len(before), len(after)) {
			c.compare(fmt.Sprintf("%s[%d]", path, i), itemAt(before, i), itemAt(after, i))
		}
		return
	}
	// Another order makes another revision, and for init containers and env it has a meaning.
	if !slices.Equal(namesIn(namesBefore, namedAfter), namesIn(namesAfter, namedBefore)) {
		c.compare(path, strings.Join(namesBefore, ", "), strings.Join(namesAfter, ", "))
	}
	for _, name := range keysOfEither(namedBefore, namedAfter) {
		c.compare(path+"["+name+"]", namedBefore[name], namedAfter[name])
	}
}

// byName returns the names of the items that have one, in their order, and the last item of each name.
func byName(items []any) (names []string, named map[string]any) {
	named = map[string]any{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if name, _ := fields["name"].(string); name != "" {
			names = append(names, name)
			named[name] = item
		}
	}
	return names, named
}

// namesIn returns those of the names that the other list has too.
func namesIn(names []string, other map[string]any) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return other[name] == nil })
}

func keysOfEither(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func itemAt(items []any, i int) any {
	if i >= len(items) {
		return nil
	}
	return items[i]
}

// asText returns a string as it is, and any other value as JSON.
func asText(value any) *string {
	if text, isText := value.(string); isText {
		return &text
	}
	text, _ := json.Marshal(value) // It has come from JSON.
	return new(string(text))
}
