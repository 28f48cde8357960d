package v1alpha1

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/kind"
)

const (
	maxMatches           = 4
	maxHeaders           = 4
	maxHeaderLength      = 256
	maxRouteDrainSeconds = 3600
)

// validateTraffic checks traffic, and that the batches have weights only beside it.
func (s *RolloutSpec) validateTraffic() field.ErrorList {
	path := field.NewPath("traffic")
	switch row := s.Target.facts(); {
	case s.Traffic == nil:
		return ValidateWeightsFor(s.Traffic, s.Batches)
	case row.Name != "" && !row.ShiftsTraffic:
		return field.ErrorList{field.Forbidden(path, "is only for a "+kind.Either(kind.ShiftsTraffic))}
	}
	return s.Traffic.For(s.Target).validate(path)
}

func (t *Traffic) validate(path *field.Path) (errs field.ErrorList) {
	const variables = "; the only variable is " + targetVariable
	routeField := "httpRoute"
	routeKind, route := t.Route()
	if routeKind == KindGRPCRoute {
		routeField = "grpcRoute"
	}
	if (t.HTTPRoute == "") == (t.GRPCRoute == "") {
		errs = append(errs, field.Required(path, "set exactly one of httpRoute and grpcRoute"))
	} else if len(validation.IsDNS1123Subdomain(route)) > 0 {
		errs = append(errs, field.Invalid(path.Child(routeField), route, "must be the name of a route"+variables))
	}
	if len(validation.IsDNS1123Label(t.Service)) > 0 {
		errs = append(errs, field.Invalid(path.Child("service"), t.Service, "must be the name of a Service"+variables))
	}
	if t.DrainSeconds < 1 || t.DrainSeconds > maxRouteDrainSeconds {
		detail := fmt.Sprintf("must be from 1 to %d", maxRouteDrainSeconds)
		errs = append(errs, field.Invalid(path.Child("drainSeconds"), t.DrainSeconds, detail))
	}
	return errs
}

// ValidateWeightsFor refuses a weight or a match in a rollout that has no traffic.
func ValidateWeightsFor(traffic *Traffic, batches []Batch) field.ErrorList {
	i := slices.IndexFunc(batches, func(b Batch) bool { return b.Weight != nil || len(b.Match) > 0 })
	if i < 0 || traffic != nil {
		return nil
	}
	const detail = "weight and match need traffic, which names a route and a Service"
	return field.ErrorList{field.Forbidden(field.NewPath("batches").Index(i), detail)}
}

// dropWeights edits a plan for a kind that takes no traffic. There a pod gets requests as soon as it is ready, so a
// batch of all pods that holds requests back, as in blue-green, goes no further than the one before it.
func dropWeights(batches []Batch) {
	earlier := intstr.FromInt32(1)
	for i := range batches {
		batch := &batches[i]
		if batch.Replicas == intstr.FromString("100%") && ptr.Deref(batch.Weight, 100) < 100 {
			batch.Replicas = earlier
		}
		earlier = batch.Replicas
		batch.Weight = nil
		batch.Match = nil
	}
}

// validateWeights checks each batch's weight and match.
func validateWeights(path *field.Path, batches []Batch) (errs field.ErrorList) {
	var highest int32
	for i, batch := range batches {
		at := path.Index(i).Child("weight")
		switch weight := batch.Weight; {
		case weight == nil:
		case *weight < 0 || *weight > 100:
			errs = append(errs, field.Invalid(at, *weight, "must be a percentage from 0 to 100"))
		case *weight < highest:
			errs = append(errs, field.Invalid(at, *weight, "is lower than an earlier batch's, and cannot go down"))
		case i == len(batches)-1 && *weight < 100:
			errs = append(errs, field.Invalid(at, *weight, "must be 100, or left out, in the last batch"))
		default:
			highest = *weight
		}
		errs = append(errs, validateMatches(path.Index(i).Child("match"), batch.Match)...)
	}
	return errs
}

func validateMatches(path *field.Path, matches []RequestMatch) (errs field.ErrorList) {
	if len(matches) > maxMatches {
		return field.ErrorList{field.TooMany(path, len(matches), maxMatches)}
	}
	for i, match := range matches {
		errs = append(errs, validateHeaders(path.Index(i).Child("headers"), match.Headers)...)
	}
	return errs
}

func validateHeaders(path *field.Path, headers []HeaderMatch) (errs field.ErrorList) {
	switch {
	case len(headers) == 0:
		return field.ErrorList{field.Required(path, "a match without headers would take every request")}
	case len(headers) > maxHeaders:
		return field.ErrorList{field.TooMany(path, len(headers), maxHeaders)}
	}
	types := []HeaderMatchType{HeaderMatchExact, HeaderMatchRegularExpression}
	for i, header := range headers {
		at := path.Index(i)
		hasItsName := func(other HeaderMatch) bool { return strings.EqualFold(other.Name, header.Name) }
		switch {
		case len(header.Name) > maxHeaderLength:
			errs = append(errs, field.TooLong(at.Child("name"), "", maxHeaderLength))
		case !httpguts.ValidHeaderFieldName(header.Name):
			errs = append(errs, field.Invalid(at.Child("name"), header.Name, "must be the name of a header"))
		case slices.ContainsFunc(headers[:i], hasItsName):
			errs = append(errs, field.Duplicate(at.Child("name"), header.Name))
		}
		switch {
		case len(header.Value) > maxHeaderLength:
			errs = append(errs, field.TooLong(at.Child("value"), "", maxHeaderLength))
		case header.Value == "" || !httpguts.ValidHeaderFieldValue(header.Value):
			errs = append(errs, field.Invalid(at.Child("value"), header.Value, "must be one line of text, not empty"))
		}
		if header.Type != "" && !slices.Contains(types, header.Type) {
			errs = append(errs, field.NotSupported(at.Child("type"), header.Type, types))
		}
	}
	return errs
}
