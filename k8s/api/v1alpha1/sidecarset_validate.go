package v1alpha1

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxDrainSeconds is also in the CRD. It leaves half of a rollout's default deadline for the upgrade itself.
const maxDrainSeconds = 300

// Validate checks a set of the given namespace, apart from what only kube-apiserver knows of
// containers and volumes. Paths are relative to the spec.
func (s *SidecarSetSpec) Validate(namespace, systemNamespace string) field.ErrorList {
	errs := s.ValidateScope(namespace, systemNamespace)
	if len(s.Containers)+len(s.InitContainers) == 0 {
		errs = append(errs, field.Required(field.NewPath("containers"), "set containers, initContainers or both"))
	}
	for i := range s.Containers {
		path := field.NewPath("containers").Index(i)
		errs = append(errs, s.Containers[i].validate(path)...)
		if s.Containers[i].RestartPolicy != nil {
			const detail = "a native sidecar belongs in initContainers"
			errs = append(errs, field.Forbidden(path.Child("restartPolicy"), detail))
		}
	}
	for i := range s.InitContainers {
		errs = append(errs, s.InitContainers[i].validate(field.NewPath("initContainers").Index(i))...)
	}
	if budget := s.UpdateStrategy.MaxUnavailable; budget != nil {
		if _, err := amount(field.NewPath("updateStrategy", "maxUnavailable"), *budget, 1); err != nil {
			errs = append(errs, err)
		}
	}
	if seconds := s.UpdateStrategy.DrainSeconds; seconds < 0 || seconds > maxDrainSeconds {
		path := field.NewPath("updateStrategy", "drainSeconds")
		errs = append(errs, field.Invalid(path, seconds, fmt.Sprintf("must be from 0 to %d", maxDrainSeconds)))
	}
	return errs
}

// ValidateScope checks which pods the set would reach.
func (s *SidecarSetSpec) ValidateScope(namespace, systemNamespace string) field.ErrorList {
	pods := field.NewPath("selector")
	namespaces := field.NewPath("namespaceSelector")
	errs := validateSelector(pods, &s.Selector)
	errs = append(errs, validateSelector(namespaces, s.NamespaceSelector)...)
	if len(s.Selector.MatchLabels)+len(s.Selector.MatchExpressions) == 0 {
		errs = append(errs, field.Required(pods, "cannot be empty: it would match every pod"))
	}
	switch platformWide := s.NamespaceSelector != nil; {
	case platformWide && namespace != systemNamespace:
		detail := fmt.Sprintf("only a set in namespace %s may reach other namespaces", systemNamespace)
		errs = append(errs, field.Forbidden(namespaces, detail))
	case !platformWide && namespace == systemNamespace:
		const detail = "the pods of Tidegate's own namespace never get sidecars, so say which namespaces do"
		errs = append(errs, field.Required(namespaces, detail))
	case namespace == metav1.NamespaceSystem:
		errs = append(errs, field.Forbidden(pods, "the pods of kube-system never get sidecars"))
	}
	return errs
}

func (c *SidecarContainer) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if err := ValidateImage(path.Child("image"), c.Image); err != nil {
		errs = append(errs, err)
	}
	positions := []Position{PositionBefore, PositionAfter}
	if c.Position != "" && !slices.Contains(positions, c.Position) {
		errs = append(errs, field.NotSupported(path.Child("position"), c.Position, positions))
	}
	if len(c.Resources.Claims) > 0 {
		const detail = "a set cannot add resource claims to a pod"
		errs = append(errs, field.Forbidden(path.Child("resources", "claims"), detail))
	}
	return errs
}

// IsNative reports whether an init container goes on running beside the application.
func (c *SidecarContainer) IsNative() bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}
