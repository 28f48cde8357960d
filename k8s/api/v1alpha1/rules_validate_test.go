package v1alpha1

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// wantFault requires exactly one fault that begins with the given text, or none if that is empty.
func wantFault(t *testing.T, name string, errs field.ErrorList, want string) {
	t.Helper()
	got := messagesOf(errs)
	isRight := len(got) == 0
	if want != "" {
		isRight = len(got) == 1 && strings.HasPrefix(got[0], want)
	}
	if !isRight {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestWhichFreezesAreValid(t *testing.T) {
	const (
		early = "2027-11-26T00:00:00Z"
		late  = "2027-11-30T00:00:00Z"
	)
	on := func(schedule string) Freeze { return Freeze{Schedule: schedule, Duration: "1h"} }
	lasting := func(duration string) Freeze { return Freeze{Schedule: "0 0 * * *", Duration: duration} }
	in := func(zone string) Freeze { return Freeze{Schedule: "0 0 * * *", Duration: "1h", TimeZone: zone} }
	// The keys are what follows the freeze's path in the fault.
	for want, freezes := range map[string][]Freeze{
		"": {
			on("0 18 * * FRI"), on("*/15 9-17 1,15 JAN-MAR 0"), on("0 0 29 2 *"), lasting("1s"), lasting("744h"),
			lasting("1h30m"), in("Europe/Berlin"), in("UTC"), {From: early, Until: late},
			{From: "2027-11-26T00:30:00+01:00", Until: early},
		},
		": Invalid value: give schedule": {
			{}, {Schedule: "0 0 * * *", Duration: "1h", From: early}, {From: early, Until: late, TimeZone: "UTC"},
		},
		".schedule: Invalid": {
			on(""), on("0 18 * *"), on("0 0 18 * * FRI"), on("60 * * * *"), on("*/0 * * * *"), on("@daily"),
			on("@every 1s"), on("TZ=UTC 0 0 * * *"), on("0 0 30 2 *"), on("0 0 * * FRIDAY?"),
		},
		".duration: Invalid": {
			lasting(""), lasting("0s"), lasting("-1h"), lasting("745h"), lasting("2d"), lasting("1.5h"),
			lasting("1500ms"),
		},
		".timeZone: Invalid": {in("Local"), in("Berlin"), in("+01:00"), in("../UTC")},
		".from: Invalid":     {{Until: late}, {From: "2027-11-26", Until: late}},
		".until: Invalid": {
			{From: early}, {From: late, Until: early}, {From: early, Until: early},
			{From: early, Until: "2027-11-26T00:00:00.5Z"},
		},
	} {
		if want != "" {
			want = "rules.freezes[0]" + want
		}
		for _, freeze := range freezes {
			freeze.Name = "sale"
			spec := RolloutPolicySpec{Rules: &Rules{Freezes: []Freeze{freeze}}}
			wantFault(t, fmt.Sprintf("%+v", freeze), spec.ValidateRules(), want)
		}
	}
}

func TestWhichRulesAreValid(t *testing.T) {
	type spec = RolloutPolicySpec
	named := func(names ...string) spec {
		rules := &Rules{}
		for _, name := range names {
			rules.Freezes = append(rules.Freezes, Freeze{Name: name, Schedule: "0 0 * * *", Duration: "1h"})
		}
		return spec{Rules: rules}
	}
	by := func(count int32, groups ...string) spec {
		return spec{Rules: &Rules{Approvers: &Approvers{Count: count, Groups: groups}}}
	}
	approving := func(replicas string, pause bool) spec {
		s := by(1)
		s.Plan.Batches = []Batch{{Replicas: intstr.Parse(replicas), Pause: pause}}
		return s
	}
	const needsGate = "plan.batches: Required value: rules.approvers needs"
	for name, c := range map[string]struct {
		spec spec
		want string
	}{
		"none": {spec{}, ""},
		"no plan to require": {
			spec{Rules: &Rules{RequirePlan: true}}, "plan.batches: Required value: rules.requirePlan",
		},
		"approvers, no plan":    {by(1), ""},
		"a gate to approve":     {approving("1", true), ""},
		"no gate to approve":    {approving("1", false), needsGate},
		"a gate at the end":     {approving("100%", true), needsGate},
		"changes with no gate":  {spec{Rules: by(1).Rules, OnTemplateChange: TemplateChangeRollout}, needsGate},
		"the most approvers":    {by(10, strings.Repeat("é", 256)), ""},
		"too many approvers":    {by(11), "rules.approvers.count: Invalid"},
		"a negative count":      {by(-1), "rules.approvers.count: Invalid"},
		"an empty group":        {by(1, "sre", ""), "rules.approvers.groups[1]: Invalid"},
		"a long group":          {by(1, strings.Repeat("a", 257)), "rules.approvers.groups[0]: Invalid"},
		"too many groups":       {by(1, slices.Repeat([]string{"a"}, 33)...), "rules.approvers.groups: Too many"},
		"a freeze with no name": {named(""), "rules.freezes[0].name: Invalid"},
		"a name in capitals":    {named("Sale"), "rules.freezes[0].name: Invalid"},
		"one name twice":        {named("a", "b", "a"), "rules.freezes[2].name: Duplicate"},
		"too many freezes":      {named(slices.Repeat([]string{"a"}, 33)...), "rules.freezes: Too many"},
	} {
		wantFault(t, name, c.spec.Validate("shop", "tidegate"), c.want)
	}
}

func TestAFreezeBetweenTwoTimesHasTheFirstAndNotTheLast(t *testing.T) {
	sale := Freeze{From: "2027-11-26T01:00:00+01:00", Until: "2027-11-30T00:00:00Z"}
	from := time.Date(2027, 11, 26, 0, 0, 0, 0, time.UTC)
	until := from.AddDate(0, 0, 4)
	for now, want := range map[time.Time]time.Time{from.Add(-1): {}, from: until, until.Add(-1): until, until: {}} {
		if got := sale.End(now); !got.Equal(want) {
			t.Errorf("at %s it ends at %s, want %s", now, got, want)
		}
	}
}

func TestWhichReasonsAndLabelsAreValid(t *testing.T) {
	type spec = RolloutSpec
	label := func(key, value string) spec { return spec{Labels: map[string]LabelValue{key: LabelValue(value)}} }
	many := func(n int) spec {
		labels := map[string]LabelValue{}
		for i := range n {
			labels[fmt.Sprint("key", i)] = ""
		}
		return spec{Labels: labels}
	}
	for name, c := range map[string]struct {
		spec spec
		want string
	}{
		"the longest reason":     {spec{Reason: strings.Repeat("é", MaxReasonLength)}, ""},
		"a longer reason":        {spec{Reason: strings.Repeat("a", MaxReasonLength+1)}, "reason: Too long"},
		"an override":            {spec{Override: true, Reason: "outage"}, ""},
		"one without a reason":   {spec{Override: true}, "reason: Required"},
		"one with only blanks":   {spec{Override: true, Reason: " \n\t"}, "reason: Required"},
		"any text as a value":    {label("example.com/ticket", "https://example.com/a?b=<c> d"), ""},
		"the longest value":      {label("commit", strings.Repeat("é", MaxLabelLength)), ""},
		"a longer value":         {label("commit", strings.Repeat("a", MaxLabelLength+1)), "labels[commit]: Too long"},
		"an empty key":           {label("", "a"), "labels: Invalid"},
		"a key with a blank":     {label("my key", "a"), "labels: Invalid"},
		"a key that is too long": {label(strings.Repeat("a", 1000), "a"), "labels: Invalid"},
		"the most labels":        {many(MaxLabels), ""},
		"more labels":            {many(MaxLabels + 1), "labels: Too many"},
	} {
		c.spec.Target = Target{Kind: KindDeployment, Name: "web"}
		c.spec.Restart = true
		c.spec.Default()
		wantFault(t, name, c.spec.Validate(), c.want)
	}
}
