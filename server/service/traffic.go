package service

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// The most matches that a batch may have, and the most headers in one of them, as in the CRD.
const (
	MaxMatches = 4
	MaxHeaders = 4
)

// TrafficInput names the Gateway API route whose requests a rollout shifts.
type TrafficInput struct {
	HTTPRoute    string `json:"httpRoute,omitempty" doc:"The name of an HTTPRoute. Set this or grpcRoute. In each name, {{target}} stands for the target's."`
	GRPCRoute    string `json:"grpcRoute,omitempty" doc:"The name of a GRPCRoute. Set this or httpRoute."`
	Service      string `json:"service,omitempty" doc:"The backend in the route's rules that selects the target's pods. A route needs it."`
	DrainSeconds *int32 `json:"drainSeconds,omitempty" doc:"The wait after the gateway has confirmed a change of the route. It defaults to 10."`
}

func (t *TrafficInput) validateDrain() field.ErrorList {
	if t == nil {
		return nil
	}
	return validateNotZero(field.NewPath("traffic", "drainSeconds"), t.DrainSeconds)
}

// undoTraffic returns the traffic of an undo: that of the undone rollout if none is given, and none for an empty one.
func undoTraffic(given *TrafficInput, undone *store.Traffic) *TrafficInput {
	switch {
	case given != nil && *given == TrafficInput{}:
		return nil
	case given != nil || undone == nil:
		return given
	}
	return &TrafficInput{
		HTTPRoute:    undone.HTTPRoute,
		GRPCRoute:    undone.GRPCRoute,
		Service:      undone.Service,
		DrainSeconds: &undone.DrainSeconds,
	}
}

// assumingTraffic lets weights through a first validation, since a required plan may yet supply their traffic. It
// changes the spec, and takePlan refuses the weights if no plan does.
func assumingTraffic(spec *v1alpha1.RolloutSpec) *v1alpha1.RolloutSpec {
	if targetKind, _ := kind.Of(spec.Target.Kind); spec.Traffic == nil && targetKind.ShiftsTraffic {
		spec.Traffic = &v1alpha1.Traffic{HTTPRoute: "any", Service: "any"}
	}
	return spec
}

// checkMatchCounts refuses a batch's match for its length, before any of its items is copied or judged.
func checkMatchCounts(path *field.Path, matches []store.RequestMatch) error {
	if len(matches) > MaxMatches {
		return invalid(field.ErrorList{field.TooMany(path, len(matches), MaxMatches)})
	}
	for i, match := range matches {
		if count := len(match.Headers); count > MaxHeaders {
			return invalid(field.ErrorList{field.TooMany(path.Index(i).Child("headers"), count, MaxHeaders)})
		}
	}
	return nil
}
