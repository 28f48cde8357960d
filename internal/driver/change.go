package driver

import (
	"maps"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Change is what a rollout does to its target, without the values that only an admin may see.
type Change struct {
	// Images and PreviousImages hold the containers that the rollout names or whose image it changes.
	Images, PreviousImages map[string]string
	// BeyondImages is true if anything but a workload's images may change. Such a rollout needs the role admin.
	BeyondImages bool
}

// RecordedChange returns the change as far as the Rollout alone tells it.
func RecordedChange(r *v1alpha1.Rollout) Change {
	templates, _ := ClaimedTemplates(r) // A claim that cannot be read leaves what the spec says.
	return templates.Change(r)
}

// Change returns what a rollout with these templates changes.
func (t Templates) Change(r *v1alpha1.Rollout) Change {
	targetKind, _ := kind.Of(r.Spec.Target.Kind)
	change := Change{
		Images:         map[string]string{},
		PreviousImages: map[string]string{},
		BeyondImages:   r.Spec.Patch != nil || !targetKind.OperatorMayRollImages,
	}
	maps.Copy(change.Images, r.Spec.Images)
	if t.Previous == nil || t.Next == nil {
		return change
	}
	before := podstatus.Images(&t.Previous.Spec)
	after := podstatus.Images(&t.Next.Spec)
	// A placement's claim replaces a key that stands for different tags with narrower keys.
	maps.DeleteFunc(change.Images, func(name, _ string) bool { return after[name] == "" })
	for name, image := range after {
		if _, named := r.Spec.Images[name]; !named && image != before[name] {
			change.Images[name] = image
		}
		if change.Images[name] != "" && before[name] != "" {
			change.PreviousImages[name] = before[name]
		}
	}
	if (r.Spec.UndoOf != "" || r.Spec.ToRevision != 0) && !change.BeyondImages {
		// Going back brings a whole template, which may differ in more than its images.
		onlyImages := t.Previous.DeepCopy()
		err := setImages(&onlyImages.Spec, change.Images)
		change.BeyondImages = err != nil || !Equal(onlyImages, t.Next)
	}
	return change
}
