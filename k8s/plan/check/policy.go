// Package check decides which checks a server may run, and what their answers mean.
package check

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Policy is what the server's operator allows. The zero value allows no check.
type Policy struct {
	prefixes   []*url.URL
	prometheus bool
}

// NewPolicy allows HTTP checks beneath the given URL prefixes, and Prometheus checks if there is a Prometheus.
func NewPolicy(urlPrefixes []string, prometheus bool) (Policy, error) {
	policy := Policy{prometheus: prometheus}
	for _, text := range urlPrefixes {
		prefix, ok := parse(text)
		if !ok || prefix.RawQuery != "" {
			return Policy{}, fmt.Errorf("%q is not a URL prefix such as https://checks.example.com/tidegate/", text)
		}
		policy.prefixes = append(policy.prefixes, prefix)
	}
	return policy, nil
}

// Validate refuses the checks in a plan that this server would not run.
func (p Policy) Validate(batches []v1alpha1.Batch) field.ErrorList {
	var errs field.ErrorList
	for i, batch := range batches {
		for j, check := range batch.Checks {
			if err := p.Allow(field.NewPath("batches").Index(i).Child("checks").Index(j), check); err != nil {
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
	case check.HTTP != nil && !p.allows(check.HTTP.URL):
		const detail = "this server does not call that URL; its operator allows prefixes with --check-url-prefix"
		return field.Forbidden(path.Child("http", "url"), detail)
	}
	return nil
}

// allows compares whole hosts and whole path segments: https://a.example/ok covers neither
// https://a.example.test/ok nor https://a.example/okay. Paths stay escaped, since %2F ends no segment.
func (p Policy) allows(text string) bool {
	target, ok := parse(text)
	return ok && slices.ContainsFunc(p.prefixes, func(prefix *url.URL) bool {
		return target.Scheme == prefix.Scheme && strings.EqualFold(target.Host, prefix.Host) &&
			strings.HasPrefix(target.EscapedPath()+"/", strings.TrimSuffix(prefix.EscapedPath(), "/")+"/")
	})
}

// parse refuses paths that a server might read as leading out of a prefix, however they are encoded.
func parse(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil {
		return nil, false
	}
	return u, !strings.Contains(u.Path, "..") && !strings.ContainsAny(u.Path, `\%`)
}
