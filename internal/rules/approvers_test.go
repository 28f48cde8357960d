package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const creator = "creator"

func approvedBy(policy string, count int32, notCreator bool, groups ...string) v1alpha1.AppliedRules {
	approvers := &v1alpha1.Approvers{Groups: groups, Count: count, NotCreator: notCreator}
	return v1alpha1.AppliedRules{Policy: policy, Rules: v1alpha1.Rules{Approvers: approvers}}
}

// approvalOf reads an actor and their groups, such as "a:sre:qa". The actor "unverified" is that.
func approvalOf(text string) v1alpha1.Approval {
	parts := strings.Split(text, ":")
	if parts[0] == "unverified" {
		return v1alpha1.Approval{Actor: parts[0]}
	}
	return v1alpha1.Approval{Actor: parts[0], Verified: &v1alpha1.Verified{Groups: parts[1:]}}
}

func TestApprovalsUnderSeveralPolicies(t *testing.T) {
	team, platform := approvedBy("shop/team", 1, false, "qa"), approvedBy("tidegate/all", 2, true, "sre", "leads")
	anyTwo := approvedBy("shop/any", 2, false)
	for name, c := range map[string]struct {
		set       Set
		approvals string
		// want has, for each approval, the policy that refuses it, or else how many are still lacking.
		want string
	}{
		"no rule":                        {nil, "unverified", "0"},
		"a count of 0 is 1":              {Set{approvedBy("shop/team", 0, false, "qa")}, "a b:qa", "shop/team 0"},
		"two of either group":            {Set{platform}, "a:sre b:leads", "1 0"},
		"one subject twice":              {Set{platform}, "a:sre a:leads b:sre", "1 tidegate/all 0"},
		"the creator":                    {Set{platform}, "creator:sre", "tidegate/all"},
		"the creator, where allowed":     {Set{team}, "creator:qa", "0"},
		"another group":                  {Set{platform}, "a:qa a:SRE a", "tidegate/all tidegate/all tidegate/all"},
		"anyone, but verified":           {Set{anyTwo}, "unverified a a b", "shop/any 1 shop/any 0"},
		"each policy needs its own":      {Set{team, platform}, "a:sre b:sre c:sre d:qa", "1 1 shop/team 0"},
		"one approval counts for both":   {Set{team, platform}, "a:sre:qa b:sre", "1 0"},
		"the creator counts for one":     {Set{team, platform}, "creator:sre:qa a:sre b:sre", "2 1 0"},
		"a policy that is satisfied":     {Set{team, platform}, "a:qa b:qa", "2 tidegate/all"},
		"a subject gains a group":        {Set{team, platform}, "a:qa a:sre a:sre", "2 1 tidegate/all"},
		"both versions of an edited one": {Set{team, approvedBy("shop/team", 1, false, "sre")}, "a:sre b:qa", "1 0"},
	} {
		gate := Gate{Creator: creator}
		var got []string
		for text := range strings.FieldsSeq(c.approvals) {
			approval := approvalOf(text)
			if refusal := c.set.JudgeApproval(gate, approval).Refusal(nil); refusal != nil {
				got = append(got, refusal.Policy)
				continue
			}
			gate.Approvals = append(gate.Approvals, approval)
			got = append(got, fmt.Sprint(c.set.Lacking(gate)))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestAnOverrideOpensAGateOnlyForItsOwnPolicy(t *testing.T) {
	set := Set{approvedBy("shop/team", 3, false, "qa"), approvedBy("tidegate/all", 1, false, "sre")}
	overriding := func(rule v1alpha1.Rule) Gate {
		approval := approvalOf("admin")
		overridden := v1alpha1.OverriddenRule{Policy: "shop/team", Rule: rule}
		approval.Verified.Override = &v1alpha1.RuleOverride{Rules: []v1alpha1.OverriddenRule{overridden}}
		return Gate{Approvals: []v1alpha1.Approval{approval}}
	}
	if got := set.Lacking(overriding(v1alpha1.RuleApprovers)); got != 1 {
		t.Errorf("%d approvals are lacking, want the platform's one", got)
	}
	if got := set.Lacking(overriding(v1alpha1.RuleFreezes)); got != 3 {
		t.Errorf("%d approvals are lacking after the override of another rule", got)
	}
}

func TestWhoMayPromote(t *testing.T) {
	only := func(r v1alpha1.Rules) Set { return Set{{Policy: "shop/team", Rules: r}} }
	allowed := only(v1alpha1.Rules{RequirePlan: true, AllowPromote: new(true)})
	banned := Set{{Policy: "tidegate/all", Rules: v1alpha1.Rules{AllowPromote: new(false)}}}
	oneSRE := Set{approvedBy("shop/team", 1, true, "sre")}
	for name, c := range map[string]struct {
		set Set
		by  string
		// want has each policy and rule that refuses.
		want string
	}{
		"no rule":                   {nil, "unverified", ""},
		"a required plan":           {only(v1alpha1.Rules{RequirePlan: true}), "a", "shop/team:requirePlan "},
		"a plan that allows it":     {allowed, "a", ""},
		"another policy bans it":    {slices.Concat(allowed, banned), "a", "tidegate/all:allowPromote "},
		"an approver":               {oneSRE, "a:sre", ""},
		"someone else":              {oneSRE, "a:qa", "shop/team:approvers "},
		"the creator":               {oneSRE, "creator:sre", "shop/team:approvers "},
		"nobody who is known":       {oneSRE, "unverified", "shop/team:approvers "},
		"one of two approvers":      {Set{approvedBy("shop/team", 2, false)}, "a", "shop/team:approvers "},
		"a policy that is in twice": {slices.Concat(banned, banned), "a", "tidegate/all:allowPromote "},
		"each policy that is broken": {
			slices.Concat(oneSRE, banned), "a", "shop/team:approvers tidegate/all:allowPromote ",
		},
	} {
		var got string
		for _, violation := range c.set.JudgePromotion(creator, approvalOf(c.by)) {
			got += fmt.Sprintf("%s:%s ", violation.Policy, violation.Rule)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyTheGroupsThatARuleNamesAreRecorded(t *testing.T) {
	set := Set{{}, approvedBy("shop/team", 1, false, "qa", "sre"), approvedBy("tidegate/all", 1, false, "sre", "leads")}
	if got := set.Groups([]string{"private", "sre", "leads"}); !slices.Equal(got, []string{"sre", "leads"}) {
		t.Errorf("got %v", got)
	}
}
