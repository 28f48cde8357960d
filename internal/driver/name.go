package driver

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// WithSuffix makes a rollout's name from another name, which it shortens as far as it must for a valid result.
func WithSuffix(name, suffix string) string {
	room := validation.DNS1123SubdomainMaxLength - len(suffix) - 1
	return strings.TrimRight(name[:min(len(name), room)], ".-") + "-" + suffix
}
