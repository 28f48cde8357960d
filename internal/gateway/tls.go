package gateway

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// BackendTLSPolicy has only what says which Services a gateway speaks TLS to.
//
// +kubebuilder:object:root=true
type BackendTLSPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec PolicySpec `json:"spec"`
}

// PolicySpec names what a policy is attached to.
//
// +kubebuilder:object:generate=true
type PolicySpec struct {
	TargetRefs []gatewayv1.LocalPolicyTargetReference `json:"targetRefs,omitempty"`
}

// BackendTLSPolicyList is a list of BackendTLSPolicies.
//
// +kubebuilder:object:root=true
type BackendTLSPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []BackendTLSPolicy `json:"items"`
}

// For returns the name of a policy that is attached to a Service, or "".
func (l *BackendTLSPolicyList) For(service string) string {
	for i := range l.Items {
		for _, target := range l.Items[i].Spec.TargetRefs {
			if target.Kind == "Service" && string(target.Name) == service {
				return l.Items[i].Name
			}
		}
	}
	return ""
}
