package simulation

import (
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"tidegate.dev/tidegate/internal/gateway"
)

// This file models Kubernetes' EndpointSlice controller, and a gateway that confirms a route before it routes by it.

// drainSeconds is also the most by which the gateway's routing lags behind its confirmation.
const drainSeconds = 3

var parent = gatewayv1.ParentReference{Name: "edge"}

func newRoute() *gateway.HTTPRoute {
	backend := func(name string, weight float64) any { return map[string]any{"name": name, "weight": weight} }
	return &gateway.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Name: workloadName}, Spec: gateway.RouteSpec{
		ParentRefs: []gatewayv1.ParentReference{parent},
		Rules: []gateway.Rule{
			{"backendRefs": []any{backend(workloadName, 1)}},
			{"backendRefs": []any{backend("other", 7)}},
		},
	}}
}

// syncEndpoints gives each Service a slice with its ready pods, and deletes the slices of Services that are gone.
func (w *world) syncEndpoints() {
	for _, slice := range all[*discoveryv1.EndpointSlice](w.store) {
		if get[*corev1.Service](w.store, slice.Name) == nil {
			w.store.lose(slice)
		}
	}
	for _, service := range all[*corev1.Service](w.store) {
		slice := &discoveryv1.EndpointSlice{}
		slice.Name = service.Name
		slice.Labels = labels.Merge(service.Labels, labels.Set{discoveryv1.LabelServiceName: service.Name})
		selector := labels.SelectorFromValidatedSet(service.Spec.Selector)
		for _, pod := range all[*corev1.Pod](w.store) {
			if isReady(pod) && selector.Matches(labels.Set(pod.Labels)) {
				slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{pod.Name}})
			}
		}
		stored := get[*discoveryv1.EndpointSlice](w.store, slice.Name)
		if stored == nil || !reflect.DeepEqual(stored.Endpoints, slice.Endpoints) {
			w.store.put(slice)
		}
	}
}

// routing is the weight of each backend in the first rule, in percent. One that a match leads to has at least 1.
type routing map[string]int32

func routingOf(route *gateway.HTTPRoute) routing {
	weights := routing{}
	backendsOf := func(rule gateway.Rule) []any { return rule["backendRefs"].([]any) }
	var total float64
	for _, backend := range backendsOf(route.Spec.Rules[0]) {
		total += backend.(map[string]any)["weight"].(float64)
	}
	for _, item := range backendsOf(route.Spec.Rules[0]) {
		backend := item.(map[string]any)
		weights[backend["name"].(string)] = int32(100 * backend["weight"].(float64) / total)
	}
	for _, rule := range route.Spec.Rules[2:] {
		name := backendsOf(rule)[0].(map[string]any)["name"].(string)
		weights[name] = max(1, weights[name])
	}
	return weights
}

// gatewayModel is a gateway's controller and its proxy.
type gatewayModel struct {
	*world
	// inForce is what the proxy routes by, and queued what has been confirmed since, oldest first.
	inForce routing
	queued  []confirmation
	// endpoints is how many the proxy knows for each Service, as of endpointsAt.
	endpoints   map[string]int
	endpointsAt time.Time
	// isDown stops the controller, and so all confirmations.
	isDown bool
	// onApply is called before the proxy changes over to a routing.
	onApply func(routing)
}

type confirmation struct {
	routing
	at time.Time
}

func (g *gatewayModel) route() *gateway.HTTPRoute {
	return get[*gateway.HTTPRoute](g.store, workloadName)
}

func (g *gatewayModel) confirm() {
	route := g.route()
	parents := route.Status.Parents
	if g.isDown || (len(parents) > 0 && parents[0].Conditions[0].ObservedGeneration == route.Generation) {
		return
	}
	accepted := metav1.Condition{Type: "Accepted", Status: metav1.ConditionTrue, ObservedGeneration: route.Generation}
	route = shallow(route)
	route.Status.Parents = []gatewayv1.RouteParentStatus{{ParentRef: parent, Conditions: []metav1.Condition{accepted}}}
	g.store.updateStatus(route)
	g.queued = append(g.queued, confirmation{routingOf(route), g.store.now})
}

func (g *gatewayModel) applyNext() {
	if len(g.queued) > 0 {
		g.onApply(g.queued[0].routing)
		g.inForce = g.queued[0].routing
		g.queued = g.queued[1:]
	}
}

func (g *gatewayModel) learnEndpoints() {
	g.endpoints = map[string]int{}
	g.endpointsAt = g.store.now
	for _, slice := range all[*discoveryv1.EndpointSlice](g.store) {
		g.endpoints[slice.Name] = len(slice.Endpoints)
	}
}

// catchUp does what may lag no longer, now that a second has passed.
func (g *gatewayModel) catchUp() {
	isOverdue := func(since time.Time) bool { return g.store.now.Sub(since) >= drainSeconds*time.Second }
	if isOverdue(g.endpointsAt) {
		g.learnEndpoints()
	}
	for len(g.queued) > 0 && isOverdue(g.queued[0].at) {
		g.applyNext()
	}
}

// mostFor returns the highest weight that a Service has now, or will get with no further write.
func (g *gatewayModel) mostFor(service string) int32 {
	weights := []int32{g.inForce[service], routingOf(g.route())[service]}
	for _, next := range g.queued {
		weights = append(weights, next.routing[service])
	}
	return slices.Max(weights)
}
