package drivers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// GroupTerms is what policies say about a group.
type GroupTerms struct {
	// Rules are those of all members together, and those that the group has recorded.
	Rules rules.Set
	// Members has the terms of each member, in the order of the spec.
	Members []Terms

	group *v1alpha1.RolloutGroup
}

// MemberRollouts returns the Rollout of each member, in the order of the spec. One that is not stored has no UID, and
// is as the group would make it. The stored ones may belong to a cache, and must not be changed.
func MemberRollouts(ctx context.Context, from client.Reader, g *v1alpha1.RolloutGroup) ([]*v1alpha1.Rollout, error) {
	var stored v1alpha1.RolloutList
	if g.UID != "" {
		ofGroup := client.MatchingLabels{v1alpha1.LabelGroup: string(g.UID)}
		err := from.List(ctx, &stored, client.InNamespace(g.Namespace), ofGroup, client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, fmt.Errorf("reading the members' rollouts: %w", err)
		}
	}
	members := make([]*v1alpha1.Rollout, len(g.Spec.Members))
	for i := range stored.Items {
		if index := group.IndexOf(g, &stored.Items[i]); index >= 0 {
			members[index] = &stored.Items[i]
		}
	}
	for i := range members {
		if members[i] == nil {
			members[i] = group.MemberRollout(g, i)
		}
	}
	return members, nil
}

// LoadGroup reads a group's members, and their targets. A target is nil where the decision needs none.
func LoadGroup(
	ctx context.Context, from read.Source, g *v1alpha1.RolloutGroup, now time.Time,
) (_ *rollout.GroupObservation, targets []driver.Snapshot, _ error) {
	members, err := MemberRollouts(ctx, from.Targets, g)
	if err != nil {
		return nil, nil, err
	}
	seen := &rollout.GroupObservation{Members: make([]rollout.Member, len(members))}
	targets = make([]driver.Snapshot, len(members))
	for i, member := range members {
		seen.Members[i].Rollout = member
		if g.Status.Outcome != nil || member.Status.Outcome != nil {
			continue
		}
		targets[i], err = Load(ctx, from, member, now)
		if err != nil {
			return nil, nil, err
		}
		seen.Members[i].Seen = targets[i].Observe()
	}
	return seen, targets, nil
}

// LoadGroupTerms reads the terms of a group, which need not be stored.
func LoadGroupTerms(
	ctx context.Context, from client.Reader, g *v1alpha1.RolloutGroup, systemNamespace string,
) (GroupTerms, error) {
	scope, err := policies.Load(ctx, from, g.Namespace, systemNamespace)
	if err != nil {
		return GroupTerms{}, err
	}
	return GroupTermsIn(ctx, from, g, scope)
}

// GroupTermsIn is LoadGroupTerms for a caller who has the policies of the group's namespace.
func GroupTermsIn(
	ctx context.Context, from client.Reader, g *v1alpha1.RolloutGroup, scope policies.Scope,
) (GroupTerms, error) {
	terms := GroupTerms{Rules: g.Status.Rules, Members: make([]Terms, len(g.Spec.Members)), group: g}
	if len(scope)+len(terms.Rules) == 0 {
		return terms, nil
	}
	members, err := MemberRollouts(ctx, from, g)
	if err != nil {
		return terms, err
	}
	for i, member := range members {
		terms.Members[i], err = TermsIn(ctx, from, member, scope)
		if err != nil {
			return terms, err
		}
		terms.Rules = terms.Rules.With(terms.Members[i].Rules)
	}
	return terms, nil
}

// JudgePlan is the rules.PlanJudge of the group's stand-in. Each member's part of the plan is judged by its own rules.
func (t GroupTerms) JudgePlan(spec *v1alpha1.RolloutSpec, accepted *v1alpha1.RolloutPlan) (found rules.Violations) {
	whole := spec.Plan()
	for i, terms := range t.Members {
		if len(terms.Rules) == 0 {
			continue
		}
		member := &t.group.Spec.Members[i]
		own := v1alpha1.RolloutSpec{Target: member.Target, Group: t.group.Name}
		own.SetPlan(group.PlanOf(member, whole))
		for _, violation := range terms.JudgePlan(&own, group.PlanOf(member, accepted)) {
			isKnown := func(v rules.Violation) bool { return v.OverriddenRule == violation.OverriddenRule }
			if !slices.ContainsFunc(found, isKnown) {
				violation.Detail = fmt.Sprintf("for member %s, %s", member.Name, violation.Detail)
				found = append(found, violation)
			}
		}
	}
	return found
}

// FillFromPlans gives each field that a new group leaves out the value of a plan that a rule requires. Call it before
// Default, on the spec of the group that the terms were read for.
func (t GroupTerms) FillFromPlans(spec *v1alpha1.RolloutGroupSpec) {
	givenDeadline, givenOnFailure := spec.ProgressDeadlineSeconds, spec.OnFailure
	for i, terms := range t.Members {
		required := terms.Rules.RequiredPlan()
		if required == nil {
			continue
		}
		member := &spec.Members[i]
		own, _ := spec.MemberSpec(member)
		own.FillFromPlan(required)
		member.MaxSurge = own.MaxSurge
		member.MaxUnavailable = own.MaxUnavailable
		// Where the plans differ, the strictest value meets them all.
		if givenOnFailure == "" && required.OnFailure == v1alpha1.OnFailureRollback {
			spec.OnFailure = required.OnFailure
		}
		deadline := required.ProgressDeadlineSeconds
		isShorter := spec.ProgressDeadlineSeconds == 0 || deadline < spec.ProgressDeadlineSeconds
		if givenDeadline == 0 && deadline > 0 && isShorter {
			spec.ProgressDeadlineSeconds = deadline
		}
	}
}
