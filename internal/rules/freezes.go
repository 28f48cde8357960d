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
			if end.IsZero() || isOverridden(spec, rule, now) || slices.ContainsFunc(found, isKnown) {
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

// isOverridden goes by the end that the freeze had when it was overridden. The end of one that never thaws moves on.
func isOverridden(spec *v1alpha1.RolloutSpec, freeze v1alpha1.OverriddenRule, now time.Time) bool {
	reaches := func(o v1alpha1.OverriddenRule) bool {
		return o.Policy == freeze.Policy && o.Freeze == freeze.Freeze && o.Until != nil && now.Before(o.Until.Time)
	}
	isIn := func(verified *v1alpha1.Verified) bool {
		override := OverrideIn(verified)
		return override != nil && slices.ContainsFunc(override.Rules, reaches)
	}
	byCommand := func(command v1alpha1.Command) bool { return isIn(command.Verified) }
	return isIn(spec.Verified) || slices.ContainsFunc(spec.Commands, byCommand)
}
