package gateway

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The methods here implement optional.Kind and optional.Object. The fields that Tidegate uses are the same in each
// version.

func servedAs(resource, olderVersion string) []schema.GroupVersionResource {
	older := schema.GroupVersion{Group: V1.Group, Version: olderVersion}
	return []schema.GroupVersionResource{V1.WithResource(resource), older.WithResource(resource)}
}

func readAs(object schema.ObjectKind) schema.GroupVersion {
	if version := object.GroupVersionKind().GroupVersion(); !version.Empty() {
		return version
	}
	return V1
}

// ServedAs returns the versions that the type can be read from.
func (*HTTPRoute) ServedAs() []schema.GroupVersionResource { return servedAs(HTTPRoutes, "v1beta1") }

// ServedAs returns the versions that the type can be read from.
func (*HTTPRouteList) ServedAs() []schema.GroupVersionResource { return new(HTTPRoute).ServedAs() }

// ReadAs returns the version that the route was read in from kube-apiserver.
func (r *HTTPRoute) ReadAs() schema.GroupVersion { return readAs(r) }

// ForPatch converts nothing.
func (r *HTTPRoute) ForPatch(edited runtime.Object) (before, after runtime.Object) { return r, edited }

// ServedAs returns the versions that the type can be read from.
func (*GRPCRoute) ServedAs() []schema.GroupVersionResource { return servedAs(GRPCRoutes, "v1alpha2") }

// ServedAs returns the versions that the type can be read from.
func (*GRPCRouteList) ServedAs() []schema.GroupVersionResource { return new(GRPCRoute).ServedAs() }

// ReadAs returns the version that the route was read in from kube-apiserver.
func (r *GRPCRoute) ReadAs() schema.GroupVersion { return readAs(r) }

// ForPatch converts nothing.
func (r *GRPCRoute) ForPatch(edited runtime.Object) (before, after runtime.Object) { return r, edited }

// ServedAs returns the versions that the type can be read from.
func (*BackendTLSPolicy) ServedAs() []schema.GroupVersionResource {
	return servedAs("backendtlspolicies", "v1alpha3")
}

// ServedAs returns the versions that the type can be read from.
func (*BackendTLSPolicyList) ServedAs() []schema.GroupVersionResource {
	return new(BackendTLSPolicy).ServedAs()
}

// ReadAs returns the version that the policy was read in from kube-apiserver.
func (p *BackendTLSPolicy) ReadAs() schema.GroupVersion { return readAs(p) }

// ForPatch converts nothing.
func (p *BackendTLSPolicy) ForPatch(edited runtime.Object) (before, after runtime.Object) {
	return p, edited
}
