package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BindingState says whether a cluster is chosen, and whether it has had its turn.
//
// +kubebuilder:validation:Enum=Scheduled;Bound;Unscheduled
type BindingState string

// The states of a binding.
const (
	BindingScheduled   BindingState = "Scheduled"
	BindingBound       BindingState = "Bound"
	BindingUnscheduled BindingState = "Unscheduled"
)

// The condition types of a Binding, in order. Each counts only at the binding's current generation.
const (
	ConditionRolloutStarted = "RolloutStarted"
	ConditionOverridden     = "Overridden"
	ConditionApplied        = "Applied"
	ConditionAvailable      = "Available"
)

// Binding is one placement in one cluster. Tidegate alone writes it. Its name is placement.cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tbi,categories=tidegate
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".spec.state"
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=".spec.revision"
// +kubebuilder:printcolumn:name="Applied",type=string,JSONPath=".status.conditions[?(@.type=='Applied')].status"
// +kubebuilder:printcolumn:name="Available",type=string,JSONPath=".status.conditions[?(@.type=='Available')].status"
// +kubebuilder:printcolumn:name="Failed",type=boolean,JSONPath=".status.failed"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.metadata.name == self.spec.placement + '.' + self.spec.cluster",message="the name must be placement.cluster"
type Binding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BindingSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration: 0}
	// +optional
	Status BindingStatus `json:"status,omitzero"`
}

// BindingList is a list of Bindings.
//
// +kubebuilder:object:root=true
type BindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Binding `json:"items"`
}

// BindingSpec says what the cluster should have.
type BindingSpec struct {
	// +kubebuilder:validation:MaxLength=63
	Placement string `json:"placement"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[^.]+$`
	Cluster string       `json:"cluster"`
	State   BindingState `json:"state"`
	// An Unscheduled binding without a revision is being withdrawn.
	Assignment `json:",inline"`
	// +optional
	ApplyStrategy ApplyStrategy `json:"applyStrategy,omitzero"`
}

// Assignment fixes one cluster's objects. So a cluster's new labels change nothing before its turn.
type Assignment struct {
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{16}$`
	// +optional
	Revision string `json:"revision,omitempty"`
	// Overrides has the indexes of the revision's overrides that select the cluster.
	// +kubebuilder:validation:MaxItems=200
	// +listType=atomic
	// +optional
	Overrides []int32 `json:"overrides,omitempty"`
}

// Equal reports whether both stand for the same objects.
func (a Assignment) Equal(other Assignment) bool {
	return a.Revision == other.Revision && slices.Equal(a.Overrides, other.Overrides)
}

// BindingStatus says what the cluster has.
type BindingStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Failed is true if the override or the apply failed.
	// +optional
	Failed bool `json:"failed"`
	// Retriable is true if what is in the way is tried again with no change to the placement.
	// +optional
	Retriable bool `json:"retriable"`
	// Cause is one word for why the cluster is unreachable or a workload is not ready, where that is known.
	// +optional
	Cause string `json:"cause,omitempty"`

	// Sent is the last assignment that may have reached the cluster. It is stored before the first write there.
	// +optional
	Sent Assignment `json:"sent,omitzero"`
	// Proven is set once Sent has been available: it is the sum of the objects' generations when it last was.
	// +optional
	Proven *int64 `json:"proven,omitempty"`
	// Images has the images of the workloads as they were last applied, with overrides, by Kind/workload/container.
	// +optional
	Images map[string]string `json:"images,omitempty"`
	// AvailableImages has those with which the cluster was last available.
	// +optional
	AvailableImages map[string]string `json:"availableImages,omitempty"`
	// Objects lists all that may be in the cluster, except what is kept.
	// +listType=atomic
	// +optional
	Objects []PlacedObject `json:"objects,omitempty"`
	// Kept lists what is no longer placed in the cluster, and was left there because it holds data or asks to stay.
	// +listType=atomic
	// +optional
	Kept []PlacedObject `json:"kept,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PlacedObject is an object in a member. Its UID, generation and hashes describe the last apply, if any.
type PlacedObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// +optional
	UID string `json:"uid,omitempty"`
	// +optional
	Generation int64 `json:"generation,omitempty"`
	// Hash is that of the manifest with its overrides.
	// +optional
	Hash string `json:"hash,omitempty"`
	// Fields is the hash of the set of fields that Tidegate then owned.
	// +optional
	Fields string `json:"fields,omitempty"`
	// Cause is ClaimsForbidden for an object that is kept because the cluster's claims could not be listed.
	// +optional
	Cause string `json:"cause,omitempty"`
}

// String returns the object as people write it, such as "Deployment web".
func (o PlacedObject) String() string { return o.Kind + " " + o.Name }
