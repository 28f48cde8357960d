package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// The reasons of the condition Overlap.
const (
	reasonNoOverlap       = "NoOverlap"
	reasonOverridden      = "Overridden"
	reasonTakesPrecedence = "TakesPrecedence"
)

// maxNamed is how many policies one sentence names. Every namespace may override the platform's.
const maxNamed = 5

// overlaps counts the workloads that a policy shares, by the other policy's namespace/name.
type overlaps struct{ lostTo, wonFrom map[string]int }

func (o overlaps) report(conditions condition.Writer) {
	reason := reasonNoOverlap
	var sentences []string
	if len(o.wonFrom) > 0 {
		reason = reasonTakesPrecedence
		sentences = append(sentences, "This policy wins over "+listPolicies(o.wonFrom)+".")
	}
	if len(o.lostTo) > 0 {
		reason = reasonOverridden
		sentences = append(sentences, "This policy gives way to "+listPolicies(o.lostTo)+".")
	}
	conditions.Set(v1alpha1.ConditionOverlap, len(sentences) > 0, reason, strings.Join(sentences, " "))
}

// listPolicies words counts as in "shop/a for 1 workload, shop/b for 2 workloads".
func listPolicies(workloads map[string]int) string {
	keys := slices.Sorted(maps.Keys(workloads))
	var parts []string
	for _, key := range keys[:min(len(keys), maxNamed)] {
		unit := "workloads"
		if workloads[key] == 1 {
			unit = "workload"
		}
		parts = append(parts, fmt.Sprintf("%s for %d %s", key, workloads[key], unit))
	}
	if more := len(keys) - maxNamed; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
