package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RolloutPolicy says how the workloads that it selects are released.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=trp,categories=tidegate
// +kubebuilder:printcolumn:name="On change",type=string,JSONPath=".spec.onTemplateChange"
// +kubebuilder:printcolumn:name="Workloads",type=integer,JSONPath=".status.workloads"
// +kubebuilder:printcolumn:name="Unserved",type=integer,JSONPath=".status.unservedWorkloads"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type RolloutPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RolloutPolicySpec `json:"spec"`
	// The default keeps kstatus from reading a policy that no controller has seen as being in force.
	// +kubebuilder:default={observedGeneration: 0}
	// +optional
	Status RolloutPolicyStatus `json:"status,omitzero"`
}

// RolloutPolicyList is a list of RolloutPolicies.
//
// +kubebuilder:object:root=true
type RolloutPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RolloutPolicy `json:"items"`
}

// RolloutPolicySpec selects workloads, and gives their plan.
type RolloutPolicySpec struct {
	// Selector matches a workload's own labels. An empty one matches all.
	Selector metav1.LabelSelector `json:"selector"`

	// NamespaceSelector is only for a policy in Tidegate's own namespace. Any other policy covers its namespace.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Plan is copied into each rollout that has no batches of its own.
	// +optional
	Plan RolloutPlan `json:"plan,omitzero"`

	// OnTemplateChange is what happens when anyone but Tidegate changes a selected workload's pod template.
	// +kubebuilder:default=Allow
	// +optional
	OnTemplateChange TemplateChangePolicy `json:"onTemplateChange,omitempty"`

	// Rules apply to every workload that the policy selects, also where another policy gives the plan.
	// +optional
	Rules *Rules `json:"rules,omitempty"`

	// Notify likewise applies to every workload that the policy selects.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Notify []Notification `json:"notify,omitempty"`
}

// TemplateChangePolicy is what a policy does about a change of a pod template.
//
// +kubebuilder:validation:Enum=Allow;Refuse;Rollout
type TemplateChangePolicy string

// The things that a policy can do about a change of a pod template.
const (
	TemplateChangeAllow   TemplateChangePolicy = "Allow"
	TemplateChangeRefuse  TemplateChangePolicy = "Refuse"
	TemplateChangeRollout TemplateChangePolicy = "Rollout"
)

// RolloutPlan is the fields of a RolloutSpec that say how a change goes out. A kind of workload that does not take one
// of them, as a StatefulSet takes no budget, goes without it.
//
// +kubebuilder:validation:XValidation:rule="!has(self.maxSurge) || !has(self.maxUnavailable) || !(string(self.maxSurge) in ['0', '0%'] && string(self.maxUnavailable) in ['0', '0%'])",message="maxSurge and maxUnavailable cannot both be 0: no pod could be replaced"
type RolloutPlan struct {
	// Batches are cumulative. A rollout gets a last one of "100%" if that is missing.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:XValidation:rule="self.map(b, type(b.replicas) == int, int(b.replicas)).isSorted()",message="batches are cumulative: a count cannot be lower than an earlier one"
	// +kubebuilder:validation:XValidation:rule="self.map(b, type(b.replicas) == string, size(b.replicas)).isSorted() && [2, 3].all(n, self.map(b, type(b.replicas) == string && size(b.replicas) == n, b.replicas).isSorted())",message="batches are cumulative: a percentage cannot be lower than an earlier one"
	// +kubebuilder:validation:XValidation:rule="self.map(b, has(b.weight), b.weight).isSorted()",message="a weight cannot be lower than an earlier one"
	// +listType=atomic
	// +optional
	Batches []Batch `json:"batches,omitempty"`

	// Traffic has the batches shift requests too, through a Gateway API route.
	// +optional
	Traffic *Traffic `json:"traffic,omitempty"`

	// MaxSurge is how many pods may exist above a workload's size. It defaults to the workload's own.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a count from 0 to 1000000, or a percentage from 0% to 100%"
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// MaxUnavailable is how far ready pods may fall below a workload's size. It defaults to the workload's own.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a count from 0 to 1000000, or a percentage from 0% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// ProgressDeadlineSeconds is how long a batch or a rollback may go without progress. It defaults to 600.
	// +kubebuilder:validation:Minimum=1
	// +optional
	ProgressDeadlineSeconds int32 `json:"progressDeadlineSeconds,omitempty"`

	// OnFailure is what follows a missed deadline or a failed check. It defaults to Pause.
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`

	// Prewarm starts the next batch's pods as standby pods while a batch bakes or waits for approval.
	// +optional
	Prewarm bool `json:"prewarm,omitempty"`

	// KeepWarm is how many standby pods of the previous template wait for an abort.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	KeepWarm int32 `json:"keepWarm,omitempty"`
}

// ConditionOverlap is true for a policy that selects a workload that another policy selects too.
const ConditionOverlap = "Overlap"

// ConditionFrozen is true while one of a policy's freezes is in force. At other times the policy does not have it.
const ConditionFrozen = "Frozen"

// MaxUnserved bounds the list in a policy's status.
const MaxUnserved = 20

// RolloutPolicyStatus says whether a policy is in force, and for which workloads.
type RolloutPolicyStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Workloads counts those whose plan is this policy's.
	// +optional
	Workloads int32 `json:"workloads"`
	// UnservedWorkloads counts those among them that cannot go in batches.
	// +optional
	UnservedWorkloads int32 `json:"unservedWorkloads"`
	// Unserved names the first 20 of them.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Unserved []UnservedWorkload `json:"unserved,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// UnservedWorkload is a workload that cannot go in batches.
type UnservedWorkload struct {
	Namespace string     `json:"namespace"`
	Kind      TargetKind `json:"kind"`
	Name      string     `json:"name"`
	// Message says why, and what to change.
	Message string `json:"message"`
}
