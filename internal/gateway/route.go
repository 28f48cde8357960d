// Package gateway has what Tidegate reads and edits of Gateway API's routes. It does no I/O.
package gateway

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// V1 is the version that the scheme has the routes in.
var V1 = schema.GroupVersion{Group: gatewayv1.GroupName, Version: "v1"}

// The resources of the routes.
const (
	HTTPRoutes = "httproutes"
	GRPCRoutes = "grpcroutes"
)

// AddToScheme registers the routes. Package optional has a client read each in the newest version that is served.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(V1, &HTTPRoute{}, &HTTPRouteList{}, &GRPCRoute{}, &GRPCRouteList{})
	scheme.AddKnownTypes(V1, &BackendTLSPolicy{}, &BackendTLSPolicyList{})
	metav1.AddToGroupVersion(scheme, V1)
	return nil
}

// Route is an HTTPRoute or a GRPCRoute. It lacks some fields, so it must only ever be written as a patch of the
// difference between two values.
type Route interface {
	metav1.Object
	runtime.Object
	// Parts points into the route.
	Parts() (*RouteSpec, *gatewayv1.RouteStatus)
}

// NewRoute returns an empty route of a kind, or nil for any other kind.
func NewRoute(kind string) Route {
	switch kind {
	case v1alpha1.KindHTTPRoute:
		return &HTTPRoute{}
	case v1alpha1.KindGRPCRoute:
		return &GRPCRoute{}
	}
	return nil
}

// RouteSpec has what both kinds of route have in common.
//
// +kubebuilder:object:generate=true
type RouteSpec struct {
	ParentRefs []gatewayv1.ParentReference `json:"parentRefs,omitempty"`
	Rules      []Rule                      `json:"rules,omitempty"`
}

// HTTPRoute implements Route.
//
// +kubebuilder:object:root=true
type HTTPRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   RouteSpec             `json:"spec"`
	Status gatewayv1.RouteStatus `json:"status,omitzero"`
}

// HTTPRouteList is a list of HTTPRoutes.
//
// +kubebuilder:object:root=true
type HTTPRouteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []HTTPRoute `json:"items"`
}

// GRPCRoute implements Route.
//
// +kubebuilder:object:root=true
type GRPCRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   RouteSpec             `json:"spec"`
	Status gatewayv1.RouteStatus `json:"status,omitzero"`
}

// GRPCRouteList is a list of GRPCRoutes.
//
// +kubebuilder:object:root=true
type GRPCRouteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []GRPCRoute `json:"items"`
}

// Parts implements Route.
func (r *HTTPRoute) Parts() (*RouteSpec, *gatewayv1.RouteStatus) { return &r.Spec, &r.Status }

// Parts implements Route.
func (r *GRPCRoute) Parts() (*RouteSpec, *gatewayv1.RouteStatus) { return &r.Spec, &r.Status }
