// Package check decides which checks a server may run, what they ask, and what their answers mean.
package check

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Policy is what the server's operator allows. The zero value allows no check.
type Policy struct {
	prefixes   Prefixes
	prometheus bool
}

// NewPolicy allows HTTP checks beneath the given URL prefixes, and Prometheus checks if there is a Prometheus.
func NewPolicy(urlPrefixes []string, prometheus bool) (Policy, error) {
	prefixes, err := ParsePrefixes(urlPrefixes)
	if err != nil {
		return Policy{}, err
	}
	return Policy{prefixes: prefixes, prometheus: prometheus}, nil
}

// Validate refuses the checks in a workload's plan that this server would not run.
func (p Policy) Validate(batches []v1alpha1.Batch) field.ErrorList {
	return p.ValidateFor(v1alpha1.KindDeployment, batches) // A Deployment has every variable.
}

// ValidateFor is Validate for any kind of target.
func (p Policy) ValidateFor(targetKind v1alpha1.TargetKind, batches []v1alpha1.Batch) field.ErrorList {
	var errs field.ErrorList
	for i, batch := range batches {
		for j, check := range batch.Checks {
			path := field.NewPath("batches").Index(i).Child("checks").Index(j)
			if err := p.Allow(path, check); err != nil {
				errs = append(errs, err)
			} else if err := validateVariables(path, check, targetKind); err != nil {
				errs = append(errs, err)
			}
		}
	}
	return errs
}

// Allow returns nil if this server runs the check, which stands at path.
func (p Policy) Allow(path *field.Path, check v1alpha1.Check) *field.Error {
	switch {
	case check.Prometheus != nil && !p.prometheus:
		const detail = "this server has no Prometheus; its operator sets one with --prometheus-url"
		return field.Forbidden(path.Child("prometheus"), detail)
	case check.HTTP != nil && !p.prefixes.Allow(check.HTTP.URL):
		const detail = "this server does not call that URL; its operator allows prefixes with --check-url-prefix"
		return field.Forbidden(path.Child("http", "url"), detail)
	}
	return nil
}
