package view

import (
	"cmp"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// addRules fills in the rules that a rollout is under.
func addRules(view *store.Rollout, status *v1alpha1.RolloutStatus) {
	view.Rules = []store.AppliedRules{}
	for _, applied := range status.Rules {
		view.Rules = append(view.Rules, store.AppliedRules{Policy: applied.Policy, Rules: rulesOf(&applied.Rules)})
	}
	if freeze := status.Freeze; freeze != nil {
		view.Freeze = &store.ActiveFreeze{Policy: freeze.Policy, Name: freeze.Name, Until: freeze.Until.UTC()}
	}
}

// addAwaited fills in the approvals that a batch still waits for. Without the rule approvers, a gate needs one.
func addAwaited(view *store.Batch, status *v1alpha1.RolloutStatus, record *v1alpha1.BatchStatus) {
	if record.Gate != v1alpha1.GateApproval {
		return
	}
	gate := rules.Gate{Approvals: record.Approvals}
	if len(status.History) > 0 {
		gate.Creator = status.History[0].Actor
	}
	view.ApprovalsNeeded = int32(max(1, rules.Set(status.Rules).Lacking(gate)))
	for _, applied := range status.Rules {
		if (rules.Set{applied}).Lacking(gate) > 0 {
			view.AwaitedApprovers = append(view.AwaitedApprovers, *rulesOf(&applied.Rules).Approvers)
		}
	}
}

// policyRules returns nil also for rules that limit nothing, since no rollout is under those.
func policyRules(policy *v1alpha1.RolloutPolicy) *store.Rules {
	if !rules.Has(policy) {
		return nil
	}
	return new(rulesOf(policy.Spec.Rules))
}

// rulesOf shows rules with their defaults.
func rulesOf(stored *v1alpha1.Rules) store.Rules {
	view := store.Rules{
		RequirePlan:  stored.RequirePlan,
		AllowPromote: rules.AllowsPromotion(stored),
		Freezes:      []store.Freeze{},
	}
	if approvers := stored.Approvers; approvers != nil {
		view.Approvers = &store.Approvers{
			Groups:     append([]string{}, approvers.Groups...),
			Count:      cmp.Or(approvers.Count, 1),
			NotCreator: approvers.NotCreator,
		}
	}
	for _, freeze := range stored.Freezes {
		view.Freezes = append(view.Freezes, store.Freeze{
			Name:     freeze.Name,
			Schedule: orAbsent(freeze.Schedule),
			Duration: orAbsent(freeze.Duration),
			TimeZone: orAbsent(freeze.TimeZone),
			From:     orAbsent(freeze.From),
			Until:    orAbsent(freeze.Until),
		})
	}
	return view
}

func approvals(stored []v1alpha1.Approval) []store.Approval {
	views := make([]store.Approval, len(stored))
	for i, approval := range stored {
		views[i] = store.Approval{Actor: approval.Actor, At: approval.At.UTC(), Reason: approval.Reason}
		if approval.Verified != nil {
			views[i].Override = override(approval.Verified.Override)
		}
	}
	return views
}

func override(stored *v1alpha1.RuleOverride) *store.RuleOverride {
	if stored == nil {
		return nil
	}
	view := &store.RuleOverride{Rules: []store.OverriddenRule{}}
	for _, rule := range stored.Rules {
		view.Rules = append(view.Rules, store.OverriddenRule{
			Policy: rule.Policy, Rule: string(rule.Rule), Freeze: orAbsent(rule.Freeze), Until: utc(rule.Until),
		})
	}
	return view
}

func orAbsent(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
