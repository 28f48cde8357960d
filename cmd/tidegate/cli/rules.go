package cli

import (
	"cmp"
	"fmt"
	"strings"

	"tidegate.dev/tidegate/store"
)

// rulesText says each rule in a few words, the freezes by name.
func rulesText(rules *store.Rules) string {
	var parts []string
	if rules.RequirePlan {
		parts = append(parts, "the plan is required")
	}
	if !rules.AllowPromote {
		parts = append(parts, "no promotion")
	}
	if rules.Approvers != nil {
		parts = append(parts, approversText(rules.Approvers))
	}
	for _, freeze := range rules.Freezes {
		parts = append(parts, "freeze "+freeze.Name)
	}
	return strings.Join(append(parts, "records are kept"), "; ")
}

func approversText(approvers *store.Approvers) string {
	text := "a gate needs " + approvalCount(approvers.Count)
	if len(approvers.Groups) > 0 {
		text += " from " + strings.Join(approvers.Groups, " or ")
	}
	if approvers.NotCreator {
		text += ", not the creator's"
	}
	return text
}

func approvalCount(count int32) string {
	if count == 1 {
		return "1 approval"
	}
	return fmt.Sprint(count, " approvals")
}

func freezeText(freeze store.Freeze) string {
	or := func(text *string, absent string) string { return *cmp.Or(text, &absent) }
	if freeze.Schedule == nil {
		return fmt.Sprintf("from %s until %s", or(freeze.From, "?"), or(freeze.Until, "?"))
	}
	return fmt.Sprintf("%s from %q in %s", or(freeze.Duration, "?"), *freeze.Schedule, or(freeze.TimeZone, "UTC"))
}

func overrideText(override *store.RuleOverride) string {
	var rules []string
	for _, rule := range override.Rules {
		name := rule.Rule
		if rule.Freeze != nil {
			name = "freeze " + *rule.Freeze
		}
		rules = append(rules, name+" of "+rule.Policy)
	}
	return "overrides " + strings.Join(rules, " and ")
}

// ruleNames lists a policy's rules for a table, by the names that refusals use.
func ruleNames(rules *store.Rules) string {
	if rules == nil {
		return "<none>"
	}
	var names []string
	if rules.RequirePlan {
		names = append(names, "requirePlan")
	}
	if !rules.AllowPromote {
		names = append(names, "allowPromote=false")
	}
	if rules.Approvers != nil {
		names = append(names, "approvers")
	}
	if len(rules.Freezes) > 0 {
		names = append(names, "freezes")
	}
	return cmp.Or(strings.Join(names, ","), "keepRecords")
}
