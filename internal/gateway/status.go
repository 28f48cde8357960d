package gateway

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// WhyUnconfirmed completes a sentence about a route whose status does not say that its gateways have taken its spec.
// It is empty if the status does. A parent that has never written a status is passed over, unless all are such.
func WhyUnconfirmed(route Route) string {
	parents := parentsOf(route)
	for _, parent := range parents {
		accepted := meta.FindStatusCondition(parent.Conditions, string(gatewayv1.RouteConditionAccepted))
		switch name := parent.ParentRef.Name; {
		case accepted == nil || accepted.ObservedGeneration < route.GetGeneration():
			return fmt.Sprintf("has not been confirmed by gateway %s", name)
		case accepted.Status != metav1.ConditionTrue:
			return fmt.Sprintf("is not accepted by gateway %s (%s)", name, accepted.Reason)
		}
	}
	if len(parents) == 0 {
		return "has not been confirmed by any gateway"
	}
	return ""
}

// WhyUnresolved completes a sentence about a route that has a backend which a gateway cannot use. It is empty if the
// route has none.
func WhyUnresolved(route Route) string {
	for _, parent := range parentsOf(route) {
		resolved := meta.FindStatusCondition(parent.Conditions, string(gatewayv1.RouteConditionResolvedRefs))
		if resolved != nil && resolved.Status == metav1.ConditionFalse {
			return fmt.Sprintf("has a backend that gateway %s cannot use (%s)", parent.ParentRef.Name, resolved.Reason)
		}
	}
	return ""
}

// parentsOf returns the entries of the status that are for a parent in the spec. A gateway may leave others behind.
func parentsOf(route Route) (parents []gatewayv1.RouteParentStatus) {
	spec, status := route.Parts()
	own := gatewayv1.Namespace(route.GetNamespace())
	for _, parent := range status.Parents {
		reported := parent.ParentRef
		isReported := func(asked gatewayv1.ParentReference) bool {
			return asked.Name == reported.Name &&
				ptr.Deref(asked.Namespace, own) == ptr.Deref(reported.Namespace, own) &&
				ptr.Equal(asked.SectionName, reported.SectionName)
		}
		if slices.ContainsFunc(spec.ParentRefs, isReported) {
			parents = append(parents, parent)
		}
	}
	return parents
}
