package v1alpha1

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Limits on what people add to a rollout's record. The CRD's schema has them too.
const (
	MaxReasonLength = 500
	MaxLabels       = 16
	MaxLabelLength  = 256
)

// Annotations with which a kubectl user says what the API takes in a request's body.
const (
	// AnnotationReason is the reason for the resize or the deletion that is asked for in the same write.
	AnnotationReason = "tidegate.dev/reason"
	// AnnotationOverride, if "true", makes that an override.
	AnnotationOverride = "tidegate.dev/override"
	// AnnotationDelete, if "true", asks Tidegate to delete a rollout that is under rules.
	AnnotationDelete = "tidegate.dev/delete"
)

// AnnotationDeletion has the Signature of an accepted request to delete a rollout that is under rules. The controller
// puts that into the history, and then deletes the rollout.
const AnnotationDeletion = "tidegate.dev/deletion"

// Verified is what Tidegate's API or its webhook has established about the author of a create or a command.
// The webhook replaces whatever anyone else writes here.
type Verified struct {
	// Groups are the author's groups that a rule names.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`
	// +optional
	Override *RuleOverride `json:"override,omitempty"`
}

// RuleOverride is the rules that an admin of their policies has gone past.
type RuleOverride struct {
	// +listType=atomic
	Rules []OverriddenRule `json:"rules"`
}

// OverriddenRule is one rule of one policy.
type OverriddenRule struct {
	// Policy is its namespace and name, as namespace/name.
	Policy string `json:"policy"`
	Rule   Rule   `json:"rule"`
	// Freeze names the freeze, if that is the rule.
	// +optional
	Freeze string `json:"freeze,omitempty"`
	// Until is when that freeze was to end. The override does not reach beyond it.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
}

// Signature says who has asked for a resize or a deletion, and why.
type Signature struct {
	Actor string      `json:"actor"`
	At    metav1.Time `json:"at"`
	// +optional
	Reason string `json:"reason,omitempty"`
	// +optional
	Override *RuleOverride `json:"override,omitempty"`
}

// Approval is one subject's resume of a gate.
type Approval struct {
	Actor string      `json:"actor"`
	At    metav1.Time `json:"at"`
	// +optional
	Reason string `json:"reason,omitempty"`
	// +optional
	Verified *Verified `json:"verified,omitempty"`
}

// ActiveFreeze is a freeze that keeps a rollout's next batch from starting.
type ActiveFreeze struct {
	// Policy is its namespace and name, as namespace/name.
	Policy string      `json:"policy"`
	Name   string      `json:"name"`
	Until  metav1.Time `json:"until"`
}

// PlanChange is a rollout's batches before and after a resize.
type PlanChange struct {
	// +listType=atomic
	// +optional
	Before []BatchSummary `json:"before,omitempty"`
	// +listType=atomic
	// +optional
	After []BatchSummary `json:"after,omitempty"`
}

// BatchSummary is a Batch with only the names of its checks and of its headers.
type BatchSummary struct {
	// +kubebuilder:validation:XIntOrString
	Replicas intstr.IntOrString `json:"replicas"`
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// +optional
	Weight *int32 `json:"weight,omitempty"`
	// MatchHeaders names the headers that the batch's match looks at.
	// +listType=atomic
	// +optional
	MatchHeaders []string `json:"matchHeaders,omitempty"`
	// +optional
	Pause bool `json:"pause,omitempty"`
	// +optional
	BakeSeconds int32 `json:"bakeSeconds,omitempty"`
	// +listType=atomic
	// +optional
	Checks []string `json:"checks,omitempty"`
}

// Summary returns the batch as a history keeps it.
func (b *Batch) Summary() BatchSummary {
	summary := BatchSummary{Replicas: b.Replicas, Pause: b.Pause, BakeSeconds: b.BakeSeconds}
	summary.NodeSelector = maps.Clone(b.NodeSelector)
	if b.Weight != nil {
		summary.Weight = new(*b.Weight)
	}
	for _, match := range b.Match {
		for _, header := range match.Headers {
			if !slices.Contains(summary.MatchHeaders, header.Name) {
				summary.MatchHeaders = append(summary.MatchHeaders, header.Name)
			}
		}
	}
	for _, check := range b.Checks {
		summary.Checks = append(summary.Checks, check.Name)
	}
	return summary
}
