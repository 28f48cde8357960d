// Package placement holds the pure rules of placements: what a cluster gets, which clusters are
// chosen, and which binding goes next.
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
	// Stable is the hash of the spec's content. With another, someone has got past the guard.
	Stable string `json:"stable"`
	// Images has the new images by slot.
	Images map[string]string `json:"images"`
	// Replicas of Size clusters may have them, or with Whole all.
	Replicas int32 `json:"replicas,omitempty"`
	Size     int32 `json:"size,omitempty"`
	Whole    bool  `json:"whole,omitempty"`
	// Frozen gives them to no further cluster, and Reverted takes them back.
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
	var hold Hold
	if json.Unmarshal([]byte(p.Annotations[v1alpha1.AnnotationHold]), &hold) == nil &&
		hold.Rollout != "" && string(hold.Rollout) == p.Labels[v1alpha1.LabelHold] && hold.Stable == f.Stable.Hash {
		f.Hold, f.Next = &hold, NewRevision(WithImages(&p.Spec.PlacementContent, hold.Images))
	}
	return f
}

// Newest returns the revision that every cluster is to have in the end.
func (f *Fleet) Newest() *Revision {
	if f.Hold != nil && !f.Hold.Reverted {
		return f.Next
	}
	return f.Stable
}

// Strategy returns the spec's, with its defaults.
func (f *Fleet) Strategy() v1alpha1.PlacementStrategy {
	s, one := f.Spec.Strategy, new(intstr.FromInt32(1))
	return v1alpha1.PlacementStrategy{
		MaxUnavailable: cmp.Or(s.MaxUnavailable, one),
		MaxSurge:       cmp.Or(s.MaxSurge, one),
		OrderBy:        cmp.Or(s.OrderBy, "tidegate.dev/order"),
	}
}

// Unreachable is false for a cluster that has not been tried yet.
func Unreachable(cluster *v1alpha1.Cluster) bool {
	return condition.At(
		cluster.Status.Conditions,
		v1alpha1.ConditionReachable,
		cluster.Generation,
	).Status == metav1.ConditionFalse
}

// Revisions returns those that a binding may be given now.
func (f *Fleet) Revisions() []*Revision {
	if f.Hold == nil {
		return []*Revision{f.Stable}
	}
	return []*Revision{f.Stable, f.Next}
}

// RevisionName names the ControllerRevision that holds a revision's content.
func RevisionName(placement, hash string) string { return placement + "-" + hash }
