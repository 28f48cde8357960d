package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// SidecarSet adds containers to matching pods as they are created, and upgrades their images in place.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tss,categories=tidegate
// +kubebuilder:printcolumn:name="Matched",type=integer,JSONPath=".status.matchedPods"
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=".status.updatedPods"
// +kubebuilder:printcolumn:name="Updating",type=integer,JSONPath=".status.updatingPods"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].message",priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name can have at most 63 characters"
type SidecarSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SidecarSetSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration: 0}
	// +optional
	Status SidecarSetStatus `json:"status,omitzero"`
}

// SidecarSetList is a list of SidecarSets.
//
// +kubebuilder:object:root=true
type SidecarSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SidecarSet `json:"items"`
}

// SidecarSetSpec says which pods get which sidecars.
//
// +kubebuilder:validation:XValidation:rule="(has(self.containers) && size(self.containers) > 0) || (has(self.initContainers) && size(self.initContainers) > 0)",message="set containers, initContainers or both"
// +kubebuilder:validation:XValidation:rule="has(self.namespaceSelector) == has(oldSelf.namespaceSelector)",message="namespaceSelector can be changed, but neither added nor removed; make another set"
type SidecarSetSpec struct {
	// Selector picks the pods.
	// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="cannot be empty: it would match every pod"
	Selector metav1.LabelSelector `json:"selector"`
	// NamespaceSelector makes the set platform-wide. Only a set in the system namespace may have one.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	SidecarTemplate `json:",inline"`

	// +kubebuilder:default={}
	// +optional
	UpdateStrategy SidecarUpdateStrategy `json:"updateStrategy,omitzero"`
}

// SidecarTemplate is what a set adds to a pod. Each distinct one is a revision.
type SidecarTemplate struct {
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Containers []SidecarContainer `json:"containers,omitempty"`
	// InitContainers with restartPolicy Always are native sidecars.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	InitContainers []SidecarContainer `json:"initContainers,omitempty"`
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Volumes []corev1.Volume `json:"volumes,omitempty"`
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
}

// Position is where a sidecar stands among the pod's own containers.
//
// +kubebuilder:validation:Enum=Before;After
type Position string

// The positions.
const (
	PositionBefore Position = "Before"
	PositionAfter  Position = "After"
)

// SidecarContainer is a container, and how it joins a pod.
type SidecarContainer struct {
	corev1.Container `json:",inline"`

	// Position is After if it is left out.
	// +optional
	Position Position `json:"position,omitempty"`
	// ShareVolumeMounts gives the sidecar the application's volume mounts, at the same paths.
	// +optional
	ShareVolumeMounts bool `json:"shareVolumeMounts,omitempty"`
	// CopyEnv names env variables to copy from the first application container that has them.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	CopyEnv []string `json:"copyEnv,omitempty"`
}

// SidecarUpdateStrategy paces in-place upgrades.
type SidecarUpdateStrategy struct {
	// MaxUnavailable bounds the set's unavailable pods, and each workload's. It rounds down, to at least 1.
	// +kubebuilder:default="10%"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be a count from 1 to 1000000, or a percentage from 1% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// Paused starts no upgrade. New pods still get the newest revision.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// DrainSeconds gives new pods a readiness gate, which takes a pod out of service that long before its sidecars
	// are replaced. Pods without the gate are then not upgraded in place. With 0 there is no gate.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=300
	// +optional
	DrainSeconds int32 `json:"drainSeconds,omitempty"`
}

// SidecarSetSettings is all of a set's spec but its template.
type SidecarSetSettings struct {
	Selector metav1.LabelSelector `json:"selector"`
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// +optional
	UpdateStrategy SidecarUpdateStrategy `json:"updateStrategy,omitzero"`
}

// EarlierShape says why the pods of an earlier template cannot get the accepted one in place.
type EarlierShape struct {
	Shape string `json:"shape"`
	// Fields are the paths at which the two differ, such as containers[agent].env.
	// +listType=atomic
	// +optional
	Fields []string `json:"fields,omitempty"`
}

// SidecarSetStatus is what the controller has accepted, and counts that may be a few seconds old.
type SidecarSetStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Accepted is the last template that makes valid pods. Pods get it while the spec's does not.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Accepted *runtime.RawExtension `json:"accepted,omitempty"`
	// AcceptedSettings is the rest of the last valid spec. It holds while the spec is refused.
	// +optional
	AcceptedSettings *SidecarSetSettings `json:"acceptedSettings,omitempty"`
	// Revision is the hash of Accepted, and Shape the hash of all in it that cannot change in place.
	// +optional
	Revision string `json:"revision,omitempty"`
	// +optional
	Shape string `json:"shape,omitempty"`
	// EarlierShapes lists the shapes of earlier revisions, which pods may still have.
	// +listType=atomic
	// +optional
	EarlierShapes []EarlierShape `json:"earlierShapes,omitempty"`
	// Refusal says why the spec is not accepted.
	// +optional
	Refusal string `json:"refusal,omitempty"`
	// Blocked says why no pod can be upgraded.
	// +optional
	Blocked string `json:"blocked,omitempty"`
	// PlatformWide is true if the set may apply to other namespaces.
	// +optional
	PlatformWide bool `json:"platformWide,omitempty"`

	// +optional
	MatchedPods int32 `json:"matchedPods"`
	// +optional
	UpdatedPods int32 `json:"updatedPods"`
	// +optional
	UpdatingPods int32 `json:"updatingPods"`
	// UnhealthyPods counts the pods with a sidecar that is not ready.
	// +optional
	UnhealthyPods int32 `json:"unhealthyPods,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
