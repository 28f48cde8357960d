package v1alpha1

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxManifests  = 100
	maxOverrides  = 200
	maxOperations = 64
)

// Validate checks all but what is in the manifests. Paths are relative to the spec.
func (s *PlacementSpec) Validate() field.ErrorList {
	errs := validateSelector(field.NewPath("clusterSelector"), s.ClusterSelector)
	manifests := field.NewPath("manifests")
	if len(s.Manifests) == 0 {
		const detail = "list at least one object; to remove them all, delete the placement"
		errs = append(errs, field.Required(manifests, detail))
	}
	if len(s.Manifests) > maxManifests {
		errs = append(errs, field.TooMany(manifests, len(s.Manifests), maxManifests))
	}
	overrides := field.NewPath("overrides")
	if len(s.Overrides) > maxOverrides {
		errs = append(errs, field.TooMany(overrides, len(s.Overrides), maxOverrides))
	} else {
		for i := range s.Overrides {
			errs = append(errs, s.Overrides[i].validate(overrides.Index(i))...)
		}
	}
	if n := s.NumberOfClusters; n != nil && *n < 0 {
		errs = append(errs, field.Invalid(field.NewPath("numberOfClusters"), *n, "cannot be negative"))
	}
	return append(errs, s.Strategy.validate(field.NewPath("strategy"))...)
}

func validateSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	return metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)
}

func (s *PlacementStrategy) validate(path *field.Path) (errs field.ErrorList) {
	check := func(name string, budget *intstr.IntOrString, least int) {
		if budget == nil {
			return
		}
		if _, err := amount(path.Child(name), *budget, least); err != nil {
			errs = append(errs, err)
		}
	}
	check("maxUnavailable", s.MaxUnavailable, 1)
	check("maxSurge", s.MaxSurge, 0)
	if s.OrderBy != "" {
		errs = append(errs, metavalidation.ValidateLabelName(s.OrderBy, path.Child("orderBy"))...)
	}
	return errs
}

func (o *Override) validate(path *field.Path) field.ErrorList {
	errs := validateSelector(path.Child("clusterSelector"), o.ClusterSelector)
	switch n := len(o.Patch); {
	case n == 0:
		return append(errs, field.Required(path.Child("patch"), "list at least one operation"))
	case n > maxOperations:
		return append(errs, field.TooMany(path.Child("patch"), n, maxOperations))
	}
	for i := range o.Patch {
		if err := o.Patch[i].validate(path.Child("patch").Index(i)); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func (p *PatchOperation) validate(path *field.Path) *field.Error {
	const pointer = "must be a JSON pointer such as /spec/replicas"
	identity := []string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"}
	ops := []string{"add", "remove", "replace", "move", "copy", "test"}
	takesFrom := p.Op == "move" || p.Op == "copy"
	switch {
	case !slices.Contains(ops, p.Op):
		return field.NotSupported(path.Child("op"), p.Op, ops)
	case !strings.HasPrefix(p.Path, "/"):
		return field.Invalid(path.Child("path"), p.Path, pointer)
	case takesFrom && !strings.HasPrefix(p.From, "/"):
		return field.Invalid(path.Child("from"), p.From, pointer)
	case !takesFrom && p.Op != "remove" && p.Value == nil:
		return field.Required(path.Child("value"), "to take a field away, use the op remove")
	case p.Op != "test" && slices.Contains(identity, p.Path):
		return field.Forbidden(path.Child("path"), "an override cannot change "+p.Path)
	}
	return nil
}
