package rules

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// JudgeFreezes returns the freezes that are in force now, the one that ends last first. It leaves out those that the
// rollout's creation or one of its commands has overridden.
func (s Set) JudgeFreezes(spec *v1alpha1.RolloutSpec, now time.Time) (found Violations) {
	for i := range s {
		for _, freeze := range s[i].Freezes {
			end := freeze.End(now)
			rule := v1alpha1.OverriddenRule{
				Policy: s[i].Policy,
				Rule:   v1alpha1.RuleFreezes,
				Freeze: freeze.Name,
				Until:  &metav1.Time{Time: end},
			}
			isKnown := func(v Violation) bool {
				return v.Policy == rule.Policy && v.Freeze == rule.Freeze && v.Until.Equal(rule.Until)
			}
			if end.IsZero() || isOverridden(spec, rule) || slices.ContainsFunc(found, isKnown) {
				continue
			}
			detail := fmt.Sprintf("no batch starts in the freeze %s, which ends at %s",
				freeze.Name, end.Format(time.RFC3339))
			found = append(found, Violation{OverriddenRule: rule, Detail: detail})
		}
	}
	slices.SortStableFunc(found, func(a, b Violation) int { return b.Until.Compare(a.Until.Time) })
	return found
}

func isOverridden(spec *v1alpha1.RolloutSpec, rule v1alpha1.OverriddenRule) bool {
	byCommand := func(command v1alpha1.Command) bool { return covers(OverrideIn(command.Verified), rule) }
	return covers(OverrideIn(spec.Verified), rule) || slices.ContainsFunc(spec.Commands, byCommand)
}
