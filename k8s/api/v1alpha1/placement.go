package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// LabelPlacement has a placement's name on its bindings and revisions, and on its objects in members.
	LabelPlacement = "tidegate.dev/placement"
	// PlacementFinalizer keeps a placement and its bindings until their objects have left the members.
	PlacementFinalizer = "tidegate.dev/withdraw"
)

// AnnotationOnRemoval, on a placed object, says what becomes of it once the placement no longer wants it
// in a cluster. Without it, objects that hold data are kept and all others are deleted.
const AnnotationOnRemoval = "tidegate.dev/on-removal"

// The values of AnnotationOnRemoval.
const (
	OnRemovalKeep   = "Keep"
	OnRemovalDelete = "Delete"
)

// Placement keeps objects in the same-named namespace of several clusters, and moves each change through them.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tpl,categories=tidegate
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=".status.clusters"
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=".status.updatedClusters"
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=".status.availableClusters"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].message",priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name can have at most 63 characters"
type Placement struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PlacementSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration: 0}
	// +optional
	Status PlacementStatus `json:"status,omitzero"`
}

// PlacementList is a list of Placements.
//
// +kubebuilder:object:root=true
type PlacementList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Placement `json:"items"`
}

// PlacementSpec says what goes to which clusters, and how fast.
type PlacementSpec struct {
	PlacementContent `json:",inline"`

	// ClusterSelector picks among the clusters that admit the namespace. Without one, all of them match.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	// NumberOfClusters is how many of those to use. Without it, all are used.
	// +kubebuilder:validation:Minimum=0
	// +optional
	NumberOfClusters *int32 `json:"numberOfClusters,omitempty"`

	// +optional
	ApplyStrategy ApplyStrategy `json:"applyStrategy,omitzero"`
	// +optional
	Strategy PlacementStrategy `json:"strategy,omitzero"`
}

// PlacementContent is what a placement puts into its clusters. Each distinct one is a revision.
type PlacementContent struct {
	// Manifests are whole objects of namespaced kinds.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:XEmbeddedResource
	// +kubebuilder:validation:XValidation:rule="self.all(m, m.kind != 'Secret' || m.apiVersion != 'v1')",message="a Secret would be stored here as plain text; deliver it another way"
	// +kubebuilder:validation:XValidation:rule="self.all(m, !m.apiVersion.startsWith('rbac.authorization.k8s.io/'))",message="RBAC kinds cannot be placed"
	// +listType=atomic
	Manifests []runtime.RawExtension `json:"manifests"`
	// Overrides patch the manifests for some clusters, in order.
	// +kubebuilder:validation:MaxItems=200
	// +listType=atomic
	// +optional
	Overrides []Override `json:"overrides,omitempty"`
}

// Override is a JSON patch of one manifest, for the clusters that it selects.
type Override struct {
	// ClusterSelector matches every cluster if it is left out.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	Target          OverrideTarget        `json:"target"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Patch []PatchOperation `json:"patch"`
}

// OverrideTarget names one of the manifests.
type OverrideTarget struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// APIVersion is needed only where two manifests have that kind and name.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
}

// PatchOperation is one operation of RFC 6902.
type PatchOperation struct {
	// +kubebuilder:validation:Enum=add;remove;replace;move;copy;test
	Op   string `json:"op"`
	Path string `json:"path"`
	// +optional
	From string `json:"from,omitempty"`
	// +optional
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
}

// ApplyStrategy says how objects are written to a member.
type ApplyStrategy struct {
	// Force takes over an object that someone else has made.
	// +optional
	Force bool `json:"force,omitempty"`
}

// PlacementStrategy paces a change.
type PlacementStrategy struct {
	// MaxUnavailable is how many clusters may be changing or broken at once. It defaults to 1, and rounds down to at
	// least that.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be a count from 1 to 1000000, or a percentage from 1% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxSurge is how many more clusters may be in use while the placement moves to others. It defaults to 1.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a count from 0 to 1000000, or a percentage from 0% to 100%"
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// OrderBy is the label whose values put the clusters in order. It defaults to tidegate.dev/order.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	OrderBy string `json:"orderBy,omitempty"`
}

// PlacementStatus sums up the bindings.
type PlacementStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Revision is the hash of the newest content: during a rollout, that with the new images.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Clusters counts the chosen clusters, and the other counts are of those.
	// +optional
	Clusters int32 `json:"clusters"`
	// UpdatedClusters counts those that are available on the newest revision.
	// +optional
	UpdatedClusters int32 `json:"updatedClusters"`
	// +optional
	AvailableClusters int32 `json:"availableClusters"`
	// +optional
	FailedClusters int32 `json:"failedClusters"`
	// +optional
	UnreachableClusters int32 `json:"unreachableClusters"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
