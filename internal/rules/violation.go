package rules

import (
	"fmt"
	"slices"
	"strings"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Violation is a rule that stands against a request.
type Violation struct {
	v1alpha1.OverriddenRule
	Detail string
	// OnlyDelays is true if the request is allowed, but the rollout must still wait for this rule afterwards. An
	// override can end that wait.
	OnlyDelays bool
}

func (v *Violation) Error() string {
	return fmt.Sprintf("RolloutPolicy %s, rule %s: %s", v.Policy, v.Rule, v.Detail)
}

// Namespace is that of the policy, whose admins may override it.
func (v *Violation) Namespace() string {
	namespace, _, _ := strings.Cut(v.Policy, "/")
	return namespace
}

// AgainstAll returns the violation of a write that would get round all of a policy's rules. It names the first.
func AgainstAll(of *v1alpha1.AppliedRules, detail string) *Violation {
	rule := v1alpha1.RuleAllowPromote
	switch {
	case of.RequirePlan:
		rule = v1alpha1.RuleRequirePlan
	case of.Approvers != nil:
		rule = v1alpha1.RuleApprovers
	case len(of.Freezes) > 0:
		rule = v1alpha1.RuleFreezes
	}
	return &Violation{OverriddenRule: v1alpha1.OverriddenRule{Policy: of.Policy, Rule: rule}, Detail: detail}
}

// Violations has each rule of a policy at most once, or for freezes each freeze.
type Violations []Violation

func (found Violations) add(of *v1alpha1.AppliedRules, rule v1alpha1.Rule, detail string) Violations {
	broken := v1alpha1.OverriddenRule{Policy: of.Policy, Rule: rule}
	if slices.ContainsFunc(found, func(v Violation) bool { return v.OverriddenRule == broken }) {
		return found
	}
	return append(found, Violation{OverriddenRule: broken, Detail: detail})
}

// Delaying marks every violation as one that only delays.
func (found Violations) Delaying() Violations {
	for i := range found {
		found[i].OnlyDelays = true
	}
	return found
}

// Refusal returns the first violation that refuses a request in spite of an override, which may be nil.
func (found Violations) Refusal(override *v1alpha1.RuleOverride) *Violation {
	for i := range found {
		if v := &found[i]; !v.OnlyDelays && !covers(override, v.OverriddenRule) {
			return v
		}
	}
	return nil
}

// OverrideIn returns the override of a create or a command, or nil.
func OverrideIn(verified *v1alpha1.Verified) *v1alpha1.RuleOverride {
	if verified == nil {
		return nil
	}
	return verified.Override
}

// covers reports whether an override is for a rule. None is for a freeze: JudgeFreezes has left out those that are
// overridden.
func covers(override *v1alpha1.RuleOverride, rule v1alpha1.OverriddenRule) bool {
	return override != nil && rule.Rule != v1alpha1.RuleFreezes && slices.Contains(override.Rules, rule)
}

// Describe lists the rules of an override, for a log or a message.
func Describe(override *v1alpha1.RuleOverride) string {
	names := make([]string, len(override.Rules))
	for i, rule := range override.Rules {
		names[i] = strings.TrimSuffix(fmt.Sprintf("%s:%s:%s", rule.Policy, rule.Rule, rule.Freeze), ":")
	}
	return strings.Join(names, ",")
}
