// Package placement decides, with no I/O, what each cluster of a placement should have next.
//
// Fleet.Plan is the entry point. A placement's manifests with their overrides are a Revision. Each chosen cluster has
// a Binding, whose Assignment names a revision and those of its overrides that select the cluster.
package placement

import (
	"cmp"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// Hold is a rollout's record on a placement. The spec keeps the stable revision until the rollout succeeds.
type Hold struct {
	Rollout types.UID `json:"rollout"`
	// Stable is the hash of the spec's content. If the content has another, someone has changed it in spite of the
	// guard, and the hold no longer counts.
	Stable string `json:"stable"`
	// Images has the new images by slot.
	Images map[string]string `json:"images"`
	// Replicas out of Size clusters may have the new images. With Whole all may, however many there are.
	Replicas int32 `json:"replicas,omitempty"`
	Size     int32 `json:"size,omitempty"`
	Whole    bool  `json:"whole,omitempty"`
	// Frozen gives the new images to no further cluster, and Reverted takes them back.
	Frozen   bool `json:"frozen,omitempty"`
	Reverted bool `json:"reverted,omitempty"`

	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	MaxSurge       *intstr.IntOrString `json:"maxSurge,omitempty"`
}

// Fleet is a placement with all that a decision about it needs. None of its objects is ever changed.
type Fleet struct {
	*v1alpha1.Placement
	// Stable is the spec's revision. Next is a rollout's, and like Hold is nil without one.
	Stable, Next *Revision
	Hold         *Hold

	Clusters []v1alpha1.Cluster
	Bindings []v1alpha1.Binding
	// Refused says, by cluster, why its binding cannot be written. Its turn goes to the next.
	Refused map[string]string
	// Keep leaves the objects of a deleted placement in the members.
	Keep bool
	Now  time.Time
}

// NewFleet returns a fleet that has no clusters and no bindings yet.
func NewFleet(p *v1alpha1.Placement, now time.Time) *Fleet {
	f := &Fleet{Placement: p, Stable: NewRevision(&p.Spec.PlacementContent), Now: now}
	f.Hold = holdOf(p, f.Stable)
	if f.Hold != nil {
		f.Next = NewRevision(WithImages(&p.Spec.PlacementContent, f.Hold.Images))
	}
	return f
}

// holdOf returns nil unless the placement's annotation agrees with its label and with its present content.
func holdOf(p *v1alpha1.Placement, stable *Revision) *Hold {
	var hold Hold
	if err := json.Unmarshal([]byte(p.Annotations[v1alpha1.AnnotationHold]), &hold); err != nil {
		return nil
	}
	if hold.Rollout == "" || string(hold.Rollout) != p.Labels[v1alpha1.LabelHold] || hold.Stable != stable.Hash {
		return nil
	}
	return &hold
}

// reverting reports whether a rollout is taking its change back.
func (f *Fleet) reverting() bool { return f.Hold != nil && f.Hold.Reverted }

// Newest returns the revision that every cluster is to have in the end.
func (f *Fleet) Newest() *Revision {
	if f.Hold != nil && !f.Hold.Reverted {
		return f.Next
	}
	return f.Stable
}

// Strategy returns the spec's strategy, with its defaults.
func (f *Fleet) Strategy() v1alpha1.PlacementStrategy {
	s := f.Spec.Strategy
	one := new(intstr.FromInt32(1))
	return v1alpha1.PlacementStrategy{
		MaxUnavailable: cmp.Or(s.MaxUnavailable, one),
		MaxSurge:       cmp.Or(s.MaxSurge, one),
		OrderBy:        cmp.Or(s.OrderBy, "tidegate.dev/order"),
	}
}

// Unreachable reports whether a cluster is known not to answer. It is false for one that has not been tried yet.
func Unreachable(cluster *v1alpha1.Cluster) bool {
	reachable := condition.At(cluster.Status.Conditions, v1alpha1.ConditionReachable, cluster.Generation)
	return reachable.Status == metav1.ConditionFalse
}

// Revisions returns the revisions that a binding may be given now.
func (f *Fleet) Revisions() []*Revision {
	if f.Hold == nil {
		return []*Revision{f.Stable}
	}
	return []*Revision{f.Stable, f.Next}
}

// Owner returns the reference that makes an object the placement's.
func (f *Fleet) Owner() []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(),
		Kind:       string(v1alpha1.KindPlacement),
		Name:       f.Name,
		UID:        f.UID,
		Controller: new(true),
	}}
}

// BindingName names the binding of a placement and a cluster. It is unique, because a cluster's name has no dot.
func BindingName(placement, cluster string) string { return placement + "." + cluster }

// RevisionName names the ControllerRevision that holds a revision's content.
func RevisionName(placement, hash string) string { return placement + "-" + hash }
