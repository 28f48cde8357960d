package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
)

// MaxStandby bounds a pool, and a rollout's keepWarm.
const MaxStandby = 1000

// The marks on a standby pod. The annotation holds the template's labels that it goes without.
const (
	LabelStandbyPool         = "tidegate.dev/standby-pool"
	AnnotationWithheldLabels = "tidegate.dev/withheld-labels"
)

// StandbyPool keeps started pods aside, and promotes them when its workload needs more.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.standby
// +kubebuilder:resource:shortName=tsp,categories=tidegate
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=".spec.target.name"
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=".spec.replicas"
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=".status.ready"
// +kubebuilder:printcolumn:name="Promoted",type=integer,JSONPath=".status.promoted"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name can have at most 63 characters"
type StandbyPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StandbyPoolSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration: 0}
	// +optional
	Status StandbyPoolStatus `json:"status,omitzero"`
}

// StandbyPoolList is a list of StandbyPools.
//
// +kubebuilder:object:root=true
type StandbyPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []StandbyPool `json:"items"`
}

// StandbyPoolSpec says how many pods stand by for which workload.
type StandbyPoolSpec struct {
	// Target is a Deployment or a CloneSet in the pool's namespace. It need not exist yet.
	// +kubebuilder:validation:XValidation:rule="self.kind in ['Deployment', 'CloneSet']",message="only a Deployment or CloneSet can have a pool"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="target is immutable"
	Target Target `json:"target"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Replicas int32 `json:"replicas"`
}

// StandbyPoolStatus is how a pool stands.
type StandbyPoolStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Standby counts the pool's pods, and Ready those that could be promoted now.
	// +optional
	Standby int32 `json:"standby"`
	// +optional
	Ready int32 `json:"ready"`
	// Failing counts the pods that cannot start or have crashed, and Cause says in one word why the first is.
	// +optional
	Failing int32 `json:"failing,omitempty"`
	// +optional
	Cause string `json:"cause,omitempty"`
	// Promoted and ColdStarts count the pods that the target has gained since the pool was made.
	// +optional
	Promoted int32 `json:"promoted"`
	// +optional
	ColdStarts int32 `json:"coldStarts"`
	// LastColdStart is when the newest pod in ColdStarts was created.
	// +optional
	LastColdStart *metav1.Time `json:"lastColdStart,omitempty"`
	// CountsFrom is when the pool was made, or for a later target when the last of its first pods was.
	// +optional
	CountsFrom *metav1.Time `json:"countsFrom,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Validate checks what the CRD's schema checks, with better messages.
func (s *StandbyPoolSpec) Validate() field.ErrorList {
	path := field.NewPath("target")
	if !s.Target.facts().Standby {
		detail := "only a " + kind.Either(kind.HasStandby) + " can have a pool: " +
			"no other kind takes in a pod that it did not name"
		return field.ErrorList{field.Invalid(path.Child("kind"), s.Target.Kind, detail)}
	}
	return append(s.Target.validate(path), validateStandby("replicas", s.Replicas)...)
}

func validateStandby(name string, n int32) field.ErrorList {
	if n < 0 || n > MaxStandby {
		return field.ErrorList{field.Invalid(field.NewPath(name), n, "must be from 0 to 1000")}
	}
	return nil
}
