package rules

import (
	"fmt"
	"slices"
	"strings"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// maxVerifiedGroups is the most that the CRD takes.
const maxVerifiedGroups = 64

// Gate is a batch's gate, as the rule approvers sees it.
type Gate struct {
	// Creator is the rollout's.
	Creator   string
	Approvals []v1alpha1.Approval
}

// Groups returns those of a subject's groups that a rule names. The others are nobody's business.
func (s Set) Groups(all []string) (named []string) {
	for i := range s {
		if s[i].Approvers == nil {
			continue
		}
		for _, group := range s[i].Approvers.Groups {
			if slices.Contains(all, group) && !slices.Contains(named, group) && len(named) < maxVerifiedGroups {
				named = append(named, group)
			}
		}
	}
	return named
}

// Lacking returns how many more approvals a gate needs at least. It is 0 without the rule approvers.
func (s Set) Lacking(gate Gate) (most int) {
	for i := range s {
		most = max(most, gate.lacks(&s[i]))
	}
	return most
}

// JudgeApproval refuses an approval that would bring the gate nearer to opening under no rule.
func (s Set) JudgeApproval(gate Gate, approval v1alpha1.Approval) (found Violations) {
	counts := false
	for i := range s {
		r := &s[i]
		lacking := gate.lacks(r)
		if lacking == 0 {
			continue
		}
		detail := gate.WhyNotCounted(r.Approvers, approval)
		if detail == "" {
			counts = true
			lacking--
		}
		if lacking > 0 {
			found = found.add(r, v1alpha1.RuleApprovers, detail)
		}
	}
	if counts {
		return found.Delaying()
	}
	return found
}

// JudgePromotion refuses to skip the remaining gates. Under approvers, only someone may who could open each alone.
func (s Set) JudgePromotion(creator string, by v1alpha1.Approval) (found Violations) {
	for i := range s {
		r := &s[i]
		switch {
		case AllowsPromotion(&r.Rules):
		case r.AllowPromote == nil:
			found = found.add(r, v1alpha1.RuleRequirePlan, "a promotion would skip the plan's gates")
		default:
			found = found.add(r, v1alpha1.RuleAllowPromote, "rollouts cannot be promoted")
		}
		if r.Approvers == nil {
			continue
		}
		if why := (Gate{Creator: creator}).WhyNotCounted(r.Approvers, by); why != "" {
			found = found.add(r, v1alpha1.RuleApprovers, "a promotion approves every gate, but "+why)
		} else if r.Approvers.Count > 1 {
			detail := fmt.Sprintf("a promotion would skip gates that need %d approvals", r.Approvers.Count)
			found = found.add(r, v1alpha1.RuleApprovers, detail)
		}
	}
	return found
}

// lacks returns how many more approvals one policy asks for.
func (g Gate) lacks(r *v1alpha1.AppliedRules) int {
	if r.Approvers == nil {
		return 0
	}
	rule := v1alpha1.OverriddenRule{Policy: r.Policy, Rule: v1alpha1.RuleApprovers}
	counted := Gate{Creator: g.Creator}
	for _, approval := range g.Approvals {
		if covers(OverrideIn(approval.Verified), rule) {
			return 0
		}
		if counted.WhyNotCounted(r.Approvers, approval) == "" {
			counted.Approvals = append(counted.Approvals, approval)
		}
	}
	return max(0, max(1, int(r.Approvers.Count))-len(counted.Approvals))
}

// WhyNotCounted returns "" for an approval that counts beside those that the gate has.
func (g Gate) WhyNotCounted(approvers *v1alpha1.Approvers, approval v1alpha1.Approval) string {
	isInGroups := func(a v1alpha1.Approval) bool {
		isNamed := func(group string) bool { return slices.Contains(approvers.Groups, group) }
		return a.Verified != nil && (len(approvers.Groups) == 0 || slices.ContainsFunc(a.Verified.Groups, isNamed))
	}
	isRepeat := func(earlier v1alpha1.Approval) bool { return earlier.Actor == approval.Actor && isInGroups(earlier) }
	switch {
	case approval.Verified == nil:
		return "Tidegate has not verified who gave this command"
	case approvers.NotCreator && approval.Actor == g.Creator:
		return approval.Actor + " created the rollout, so someone else must approve it"
	case !isInGroups(approval):
		return fmt.Sprintf("%s is in none of the groups that may approve: %s",
			approval.Actor, strings.Join(approvers.Groups, ", "))
	case slices.ContainsFunc(g.Approvals, isRepeat):
		return fmt.Sprintf("%s has approved this gate already, and it needs %d different approvers",
			approval.Actor, approvers.Count)
	}
	return ""
}
