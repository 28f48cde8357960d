package v1alpha1

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LabelTraffic has the Digest of a target. It is on the Services that a rollout adds for that target's revisions, and
// on each ReplicaSet that a route names, whose last pod deploy/guard.yaml then keeps.
const LabelTraffic = "tidegate.dev/traffic"

// The kinds of route.
const (
	KindHTTPRoute = "HTTPRoute"
	KindGRPCRoute = "GRPCRoute"
)

const (
	defaultDrainSeconds = 10
	targetVariable      = "{{target}}"
)

// Traffic names the Gateway API route whose requests a rollout shifts. In a name, {{target}} stands for the target's.
//
// +kubebuilder:validation:XValidation:rule="has(self.httpRoute) != has(self.grpcRoute)",message="set exactly one of httpRoute and grpcRoute"
type Traffic struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([-a-z0-9.]|\{\{target\}\})+$`
	// +optional
	HTTPRoute string `json:"httpRoute,omitempty"`
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([-a-z0-9.]|\{\{target\}\})+$`
	// +optional
	GRPCRoute string `json:"grpcRoute,omitempty"`

	// Service is the backend in the route's rules that selects the target's pods.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^([-a-z0-9]|\{\{target\}\})+$`
	Service string `json:"service"`

	// DrainSeconds is the wait after the gateway has confirmed a change of the route, before anything rests on that.
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	// +optional
	DrainSeconds int32 `json:"drainSeconds,omitempty"`
}

// For returns a copy with the target's name filled in, and with its default. It returns nil for nil.
func (t *Traffic) For(target Target) *Traffic {
	if t == nil {
		return nil
	}
	fill := func(name string) string { return strings.ReplaceAll(name, targetVariable, target.Name) }
	return &Traffic{
		HTTPRoute:    fill(t.HTTPRoute),
		GRPCRoute:    fill(t.GRPCRoute),
		Service:      fill(t.Service),
		DrainSeconds: cmp.Or(t.DrainSeconds, defaultDrainSeconds),
	}
}

// Route returns the kind and the name of the route.
func (t *Traffic) Route() (kind, name string) {
	if t.GRPCRoute != "" {
		return KindGRPCRoute, t.GRPCRoute
	}
	return KindHTTPRoute, t.HTTPRoute
}

// RouteName returns the route as people write it, such as "HTTPRoute web".
func (t *Traffic) RouteName() string {
	kind, name := t.Route()
	return kind + " " + name
}

// SameBackend reports whether both name the same Service in the same route.
func (t *Traffic) SameBackend(other *Traffic) bool {
	return t.RouteName() == other.RouteName() && t.Service == other.Service
}

// RequestMatch picks the requests that have all of its headers.
type RequestMatch struct {
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	Headers []HeaderMatch `json:"headers"`
}

// HeaderMatch is a header that a request must have.
type HeaderMatch struct {
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$`
	Name string `json:"name"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Value string `json:"value"`
	// Type says how the value is compared. Left out, it is Exact.
	// +optional
	Type HeaderMatchType `json:"type,omitempty"`
}

// HeaderMatchType is a way to compare a header's value. The syntax of a regular expression is the gateway's.
//
// +kubebuilder:validation:Enum=Exact;RegularExpression
type HeaderMatchType string

// The ways to compare a header's value.
const (
	HeaderMatchExact             HeaderMatchType = "Exact"
	HeaderMatchRegularExpression HeaderMatchType = "RegularExpression"
)

// TrafficStatus is how far the gateway has followed a rollout.
type TrafficStatus struct {
	// Traffic is the spec's, or that of the rollout which this one has superseded.
	Traffic `json:",inline"`

	// Weight is the percentage of requests for the new revision, as the route's status has last confirmed it.
	// +optional
	Weight int32 `json:"weight"`
	// Matching is true if it has also confirmed a batch's match.
	// +optional
	Matching bool `json:"matching,omitempty"`

	// Shift identifies the latest change of the route that bears on the rollout.
	// +optional
	Shift int64 `json:"shift,omitempty"`
	// ShiftedAt is when that change was first seen, and ConfirmedAt when the gateway's confirmation was.
	ShiftedAt metav1.MicroTime `json:"shiftedAt"`
	// +optional
	ConfirmedAt *metav1.MicroTime `json:"confirmedAt,omitempty"`
	// EmptiedAt is when the last pod of every other revision was seen to be gone, at the end.
	// +optional
	EmptiedAt *metav1.MicroTime `json:"emptiedAt,omitempty"`
	// Diverted is true once requests may have gone to a Service that Tidegate has added.
	// +optional
	Diverted bool `json:"diverted,omitempty"`
}
