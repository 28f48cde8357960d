package sidecar

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/revision"
)

// The limits of status.earlierShapes.
const (
	keptShapes = 10
	keptFields = 10
)

// EarlierShapes compares the accepted template with earlier ones, which come newest first. Known is the last result
// for the same shape, and outlasts the templates that it was made from.
func EarlierShapes(accepted *Revision, earlier []*Revision, known []v1alpha1.EarlierShape) []v1alpha1.EarlierShape {
	shapes := slices.Clone(known)
	for _, old := range earlier {
		listed := slices.ContainsFunc(shapes, func(entry v1alpha1.EarlierShape) bool {
			return entry.Shape == old.Shape
		})
		if old.Shape != accepted.Shape && !listed && len(shapes) < keptShapes {
			shapes = append(shapes, v1alpha1.EarlierShape{Shape: old.Shape, Fields: differingFields(old, accepted)})
		}
	}
	return shapes
}

// differingFields returns paths such as containers[agent].env. It leaves out the images that can change in place.
func differingFields(a, b *Revision) (fields []string) {
	from := listsOf(shapeOf(a.Template))
	to := listsOf(shapeOf(b.Template))
	for _, list := range keysOf(from, to) {
		if revision.Hash(from[list]) != revision.Hash(to[list]) {
			fields = append(fields, differingItems(list, from[list], to[list])...)
		}
	}
	return fields[:min(len(fields), keptFields)]
}

// item is a container, a volume or a pull secret, as JSON. Each has a name.
type item = map[string]any

// listsOf returns a template's fields, all of which are lists, by their JSON names.
func listsOf(template *v1alpha1.SidecarTemplate) (lists map[string][]item) {
	text, _ := json.Marshal(template) // Kubernetes' types always marshal.
	_ = json.Unmarshal(text, &lists)
	return lists
}

// differingItems returns the paths at which two versions of one list differ.
func differingItems(list string, a, b []item) (fields []string) {
	byName := func(items []item) map[string]item {
		named := map[string]item{}
		for _, one := range items {
			named[fmt.Sprint(one["name"])] = one
		}
		return named
	}
	from, to := byName(a), byName(b)
	for _, name := range keysOf(from, to) {
		path := fmt.Sprintf("%s[%s]", list, name)
		if from[name] == nil || to[name] == nil {
			fields = append(fields, path)
			continue
		}
		for _, field := range keysOf(from[name], to[name]) {
			if revision.Hash(from[name][field]) != revision.Hash(to[name][field]) {
				fields = append(fields, path+"."+field)
			}
		}
	}
	if len(fields) == 0 {
		return []string{list} // Only the order differs.
	}
	return fields
}

// keysOf returns the keys of either map, in order.
func keysOf[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
