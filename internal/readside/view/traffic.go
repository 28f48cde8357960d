package view

import (
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// addTraffic fills in the route, which may be inherited from a superseded rollout, and what its gateway has confirmed.
func addTraffic(view *store.Rollout, r *v1alpha1.Rollout) {
	named := r.Spec.Traffic.For(r.Spec.Target)
	confirmed := r.Status.Traffic
	switch {
	case confirmed == nil && named == nil:
		return
	case confirmed == nil:
		confirmed = &v1alpha1.TrafficStatus{}
	case named == nil:
		named = new(confirmed.Traffic)
	}
	view.Traffic = (*store.Traffic)(named)
	view.Weight = new(confirmed.Weight)
	view.Matching = confirmed.Matching
}

// matches leaves out a type that the spec leaves out, so that a started batch can be sent back as it is shown.
func matches(stored []v1alpha1.RequestMatch) (views []store.RequestMatch) {
	for _, match := range stored {
		headers := make([]store.HeaderMatch, len(match.Headers))
		for i, h := range match.Headers {
			headers[i] = store.HeaderMatch{Name: h.Name, Value: h.Value, Type: store.HeaderMatchType(h.Type)}
		}
		views = append(views, store.RequestMatch{Headers: headers})
	}
	return views
}
