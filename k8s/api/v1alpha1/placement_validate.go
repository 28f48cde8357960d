package v1alpha1

import (
	"slices"
	"strings"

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
	errs := metavalidation.ValidateLabelSelector(
		s.ClusterSelector,
		metavalidation.LabelSelectorValidationOptions{},
		field.NewPath("clusterSelector"),
	)
	switch path, n := field.NewPath("manifests"), len(s.Manifests); {
	case n == 0:
		errs = append(errs, field.Required(path, "list at least one object; to remove them all, delete the placement"))
	case n > maxManifests:
		errs = append(errs, field.TooMany(path, n, maxManifests))
	}
	if path, n := field.NewPath("overrides"), len(s.Overrides); n > maxOverrides {
		errs = append(errs, field.TooMany(path, n, maxOverrides))
	} else {
		for i := range s.Overrides {
			errs = append(errs, s.Overrides[i].validate(path.Index(i))...)
		}
	}
	if n := s.NumberOfClusters; n != nil && *n < 0 {
		errs = append(errs, field.Invalid(field.NewPath("numberOfClusters"), *n, "cannot be negative"))
	}
	return append(errs, s.Strategy.validate(field.NewPath("strategy"))...)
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
	errs := metavalidation.ValidateLabelSelector(
		o.ClusterSelector,
		metavalidation.LabelSelectorValidationOptions{},
		path.Child("clusterSelector"),
	)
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
	switch all, takesFrom := []string{"add", "remove", "replace", "move", "copy", "test"}, p.Op == "move" || p.Op == "copy"; {
	case !slices.Contains(all, p.Op):
		return field.NotSupported(path.Child("op"), p.Op, all)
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
