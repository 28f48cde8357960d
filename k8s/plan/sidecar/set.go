package sidecar

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Hold is a live rollout's record on a set. The spec keeps the stable revision until the rollout
// succeeds, so a hold that is lost or lifted can only ever mean going back.
type Hold struct {
	Rollout types.UID `json:"rollout"`
	// Stable is the hash that Images are laid over. Under another, the hold counts for nothing.
	Stable string            `json:"stable"`
	Images map[string]string `json:"images"`
	// Replicas of Size pods may run the new images.
	Replicas int32 `json:"replicas"`
	Size     int32 `json:"size"`
	// Whole is true once a batch of 100% has started. It covers the pods that come later too.
	Whole bool `json:"whole,omitempty"`
	// Frozen starts no upgrade, and Reverted takes every pod back.
	Frozen         bool                `json:"frozen,omitempty"`
	Reverted       bool                `json:"reverted,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// isWellFormed is false for a hold that no rollout wrote, such as one whose images would make new pods invalid.
func (h *Hold) isWellFormed() bool {
	for _, image := range h.Images {
		if v1alpha1.ValidateImage(nil, image) != nil {
			return false
		}
	}
	return h.Replicas >= 0 && h.Size >= 0
}

// Set is a SidecarSet with its revisions worked out.
type Set struct {
	// SidecarSet has the spec that is in force: the last accepted one while the stored one is refused.
	*v1alpha1.SidecarSet
	// Stable is nil if no template was ever accepted. The set then matches nothing.
	Stable *Revision
	// Hold is nil unless a rollout holds the set. Next is that rollout's revision, or one that is being previewed.
	Hold *Hold
	Next *Revision

	pods, namespaces labels.Selector
}

// NewSet reads a set, whose spec must not change afterwards.
func NewSet(object *v1alpha1.SidecarSet) *Set {
	object, stable := inForce(object)
	s := &Set{SidecarSet: object, Stable: stable}
	s.pods = selector(&object.Spec.Selector)
	s.namespaces = selector(object.Spec.NamespaceSelector)
	hold := readHold(object, stable)
	if hold == nil {
		return s
	}
	// No rollout writes a hold that changes no image. Under one, every pod would count as new, and be moved back to
	// the revision that it already runs.
	if next := stable.WithImages(hold.Images); next.Hash != stable.Hash {
		s.Hold = hold
		s.Next = next
	}
	return s
}

// readHold returns the set's hold, or nil if it has none that a rollout wrote over the stable revision.
func readHold(set *v1alpha1.SidecarSet, stable *Revision) *Hold {
	if stable == nil {
		return nil
	}
	var hold Hold
	if err := json.Unmarshal([]byte(set.Annotations[v1alpha1.AnnotationHold]), &hold); err != nil {
		return nil
	}
	matchesLabel := hold.Rollout != "" && string(hold.Rollout) == set.Labels[v1alpha1.LabelHold]
	if !matchesLabel || hold.Stable != stable.Hash || !hold.isWellFormed() {
		return nil
	}
	return &hold
}

// selector parses a label selector. One that is invalid selects nothing.
func selector(from *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(from)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// Key is the set's name in a pod's annotation.
func (s *Set) Key() string {
	if s.Spec.NamespaceSelector != nil {
		return s.Namespace + "/" + s.Name
	}
	return s.Name
}

// Reaches reports whether the set applies to a namespace.
func (s *Set) Reaches(namespace *corev1.Namespace) bool {
	if s.Spec.NamespaceSelector == nil {
		return namespace.Name == s.Namespace
	}
	return s.Status.PlatformWide && namespace.Name != s.Namespace && namespace.Name != metav1.NamespaceSystem &&
		s.namespaces.Matches(labels.Set(namespace.Labels))
}

// Selects reports whether the set applies to a pod in a namespace that it reaches.
func (s *Set) Selects(pod *corev1.Pod) bool {
	return s.Stable != nil && s.pods.Matches(Labels(pod))
}

// Labels returns a pod's labels, and for a standby pod also those that it will get.
func Labels(pod *corev1.Pod) labels.Set {
	if !standsBy(pod) {
		return pod.Labels
	}
	return labels.Merge(pod.Labels, podinfo.Entries[string](pod, v1alpha1.AnnotationWithheldLabels))
}

func standsBy(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelStandbyPool] != "" }

// Selector returns the selector of its pods.
func (s *Set) Selector() labels.Selector { return s.pods }

// Newest is the revision that every pod is meant to reach.
func (s *Set) Newest() *Revision {
	if s.Hold != nil && !s.Hold.Reverted {
		return s.Next
	}
	return s.Stable
}

// Injected is the revision for a new pod.
func (s *Set) Injected() *Revision {
	if s.partial() {
		return s.Stable
	}
	return s.Newest()
}

// partial is true while only a share of the pods may be new.
func (s *Set) partial() bool {
	return s.Hold != nil && !s.Hold.Reverted && (!s.Hold.Whole || s.Hold.Frozen)
}

// aborting is true while a rollout takes every pod back to the stable revision.
func (s *Set) aborting() bool { return s.Hold != nil && s.Hold.Reverted }

// RevisionName is the name of the ControllerRevision that keeps a template.
func (s *Set) RevisionName(hash string) string { return "sidecarset-" + s.Name + "-" + hash }
