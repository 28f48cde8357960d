package kruise

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/k8s/plan/batch"
)

// The versions in which a CloneSet may be served. Every release of OpenKruise has the first.
var (
	V1alpha1 = schema.GroupVersion{Group: "apps.kruise.io", Version: "v1alpha1"}
	V1beta1  = schema.GroupVersion{Group: "apps.kruise.io", Version: "v1beta1"}
)

// ServedAs implements optional.Kind. The newer version comes first, because OpenKruise's conversion to the older one
// loses fields, and so would a write in it.
func (*CloneSet) ServedAs() []schema.GroupVersionResource {
	return []schema.GroupVersionResource{V1beta1.WithResource("clonesets"), V1alpha1.WithResource("clonesets")}
}

// ServedAs implements optional.Kind.
func (*CloneSetList) ServedAs() []schema.GroupVersionResource { return new(CloneSet).ServedAs() }

// ReadAs implements optional.Object.
func (c *CloneSet) ReadAs() schema.GroupVersion {
	if c.isV1beta1() {
		return V1beta1
	}
	return V1alpha1
}

// isV1beta1 also looks at the fields, because a cache gives every object the version that the scheme has.
func (c *CloneSet) isV1beta1() bool {
	strategy := c.Spec.UpdateStrategy
	return c.APIVersion == V1beta1.String() || (strategy != nil && strategy.RollingUpdate != nil)
}

// ForPatch implements optional.Object. In v1beta1 OpenKruise refuses a maxUnavailable of 0 even beside a surge, so such
// a patch goes in v1alpha1, unless that would lose a field.
func (c *CloneSet) ForPatch(result runtime.Object) (before, after runtime.Object) {
	edited := result.(*CloneSet)
	unavailable := edited.Pace().MaxUnavailable
	isRefused := c.isV1beta1() && unavailable != nil && batch.RoundUp(*unavailable, edited.Size()) == 0
	if !isRefused || ptr.Deref(c.Spec.ScaleStrategy, ScaleStrategy{}).ExcludePreparingDelete || edited.Size() == 0 {
		return c, edited
	}
	return c.inV1alpha1(), edited.inV1alpha1()
}

func (c *CloneSet) inV1alpha1() *CloneSet {
	converted := c.DeepCopy()
	converted.APIVersion = V1alpha1.String()
	rolling := ptr.Deref(converted.Spec.UpdateStrategy.RollingUpdate, RollingUpdate{})
	converted.Spec.UpdateStrategy = &UpdateStrategy{
		Type:    c.UpdatePolicy(),
		Pace:    rolling.Pace,
		Details: rolling.Details,
	}
	return converted
}

// DropEmptyDefault takes an empty inPlaceUpdateStrategy out of a write whose stored CloneSet has none. In v1alpha1
// OpenKruise's conversion leaves that out and its webhook puts it in, so every write would pass for a change.
func (c *CloneSet) DropEmptyDefault(stored *CloneSet) {
	sent, was := c.Spec.UpdateStrategy, stored.Spec.UpdateStrategy
	if sent != nil && was != nil && was.InPlace == nil && sent.InPlace != nil && string(sent.InPlace.Raw) == "{}" {
		sent.InPlace = nil
	}
}
