package rules

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestWhichPoliciesHaveRules(t *testing.T) {
	for name, c := range map[string]struct {
		rules *v1alpha1.Rules
		want  bool
	}{
		"none":             {nil, false},
		"empty":            {&v1alpha1.Rules{}, false},
		"only the default": {&v1alpha1.Rules{AllowPromote: new(true)}, false},
		"no promotion":     {&v1alpha1.Rules{AllowPromote: new(false)}, true},
		"a plan":           {&v1alpha1.Rules{RequirePlan: true, AllowPromote: new(true)}, true},
		"approvers":        {&v1alpha1.Rules{Approvers: &v1alpha1.Approvers{}}, true},
		"a freeze":         {&v1alpha1.Rules{Freezes: []v1alpha1.Freeze{{}}}, true},
	} {
		set := Of(&v1alpha1.RolloutPolicy{Spec: v1alpha1.RolloutPolicySpec{Rules: c.rules}})
		if got := len(set.JudgeDeletion()) > 0; got != c.want {
			t.Errorf("%s: its rollouts are kept = %t", name, got)
		}
	}
}

func TestAnEditedPolicyAddsItsRulesAndKeepsItsFirstPlan(t *testing.T) {
	first := requiring(planOf("1:pause"))
	edited := requiring(planOf("50%:pause"))
	if diff := cmp.Diff(first, first.With(edited).With(nil)); diff != "" {
		t.Errorf("another plan has changed the rules:\n%s", diff)
	}
	edited[0].AllowPromote = new(true)
	want := Set{first[0], {Policy: "shop/gated", Rules: edited[0].Rules, Plan: first[0].Plan}}
	if diff := cmp.Diff(want, first.With(edited).With(edited).With(first)); diff != "" {
		t.Error(diff)
	}
}

func TestWhichFreezesHoldARollout(t *testing.T) {
	nightly := v1alpha1.Freeze{Name: "night", Schedule: "0 22 * * *", Duration: "8h"}
	sale := v1alpha1.Freeze{Name: "sale", From: "2027-11-26T00:00:00Z", Until: "2027-11-30T00:00:00Z"}
	team := v1alpha1.AppliedRules{Policy: "shop/team", Rules: v1alpha1.Rules{Freezes: []v1alpha1.Freeze{nightly, sale}}}
	platform := v1alpha1.AppliedRules{Policy: "tidegate/all", Rules: v1alpha1.Rules{Freezes: []v1alpha1.Freeze{sale}}}
	firstNight := time.Date(2027, 11, 26, 23, 0, 0, 0, time.UTC)

	override := &v1alpha1.RuleOverride{}
	for _, violation := range (Set{team}).JudgeFreezes(&v1alpha1.RolloutSpec{}, firstNight) {
		override.Rules = append(override.Rules, violation.OverriddenRule)
	}
	verified := &v1alpha1.Verified{Override: override}
	atCreation := v1alpha1.RolloutSpec{Verified: verified}
	byCommand := v1alpha1.RolloutSpec{Commands: []v1alpha1.Command{{}, {Verified: verified}}}
	for name, c := range map[string]struct {
		spec v1alpha1.RolloutSpec
		now  time.Time
		want []string
	}{
		"none is in force": {now: firstNight.Add(-36 * time.Hour)},
		"the last to end first": {
			now: firstNight, want: []string{"shop/team sale", "tidegate/all sale", "shop/team night"},
		},
		"overridden at first": {atCreation, firstNight, []string{"tidegate/all sale"}},
		"overridden later":    {byCommand, firstNight, []string{"tidegate/all sale"}},
		"the next night": {
			atCreation, firstNight.Add(24 * time.Hour), []string{"tidegate/all sale", "shop/team night"},
		},
	} {
		var got []string
		for _, violation := range (Set{team, team, platform}).JudgeFreezes(&c.spec, c.now) {
			got = append(got, violation.Policy+" "+violation.Freeze)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
