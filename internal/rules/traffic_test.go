package rules

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	headerCanary = "1:@0:canary=1:pause 20%:@5:300"
	blueGreen    = "100%:@0:pause 100%:@100:600"
)

// matchOf reads headers such as "canary=1+user=~test". A value that begins with ~ is a regular expression.
func matchOf(text string) (match v1alpha1.RequestMatch) {
	for pair := range strings.SplitSeq(text, "+") {
		name, value, _ := strings.Cut(pair, "=")
		header := v1alpha1.HeaderMatch{Name: name, Value: strings.TrimPrefix(value, "~")}
		if header.Value != value {
			header.Type = v1alpha1.HeaderMatchRegularExpression
		}
		match.Headers = append(match.Headers, header)
	}
	return match
}

// routed is planOf for a plan with traffic, and with room for two whole revisions.
func routed(text string) *v1alpha1.RolloutPlan {
	plan := planOf(text)
	plan.Traffic = &v1alpha1.Traffic{HTTPRoute: "{{target}}", Service: "{{target}}"}
	plan.MaxSurge = new(intstr.FromString("100%"))
	return plan
}

// wantVerdict checks that a refusal has some words. Without any, there must be no refusal.
func wantVerdict(t *testing.T, name string, found Violations, words string) {
	t.Helper()
	refusal := found.Refusal(nil)
	if (refusal == nil) != (words == "") || !strings.Contains(fmt.Sprint(refusal), words) {
		t.Errorf("%s: the refusal is %v, want %q", name, refusal, words)
	}
}

func TestWhichWeightsAndMatchesAreStrictEnough(t *testing.T) {
	const twoGates = "50%:@5:pause 50%:@50:pause"
	for name, c := range map[string]struct {
		required, offered string
		size              int32
		want              bool
	}{
		"the same":                          {headerCanary, headerCanary, 10, true},
		"the same, at any size":             {headerCanary, headerCanary, 0, true},
		"a higher weight":                   {headerCanary, "1:@0:pause 20%:@6:300", 10, false},
		"left out, with more pods":          {"20%:@5:pause", "20%:pause", 10, false},
		"left out, with few enough pods":    {"20%:@5:pause", "1:pause", 100, true},
		"left out, and the size is unknown": {"20%:@5:pause", "1:pause", 0, false},
		"an earlier batch has more":         {"20%:@5:pause", "10% 20%:@5:pause", 10, false},
		"a smaller canary":                  {twoGates, "50%:@1:pause 50%:@50:pause", 10, true},
		"a canary without requests":         {twoGates, "50%:@0:pause 50%:@50:pause", 10, false},
		"both gates are used up early":      {twoGates, "50%:@1:pause 50%:@6:pause", 10, false},
		"smaller steps, each with a gate":   {twoGates, "50%:@5:pause 50%:@40:pause 60%:@60:pause", 10, true},
		"a leap over the second gate":       {twoGates, "50%:@5:pause 50%:@6:pause 60%:@99:pause", 10, false},

		"the share of pods, stated":      {"10%:pause", "10%:@10:pause", 10, true},
		"more than the share of pods":    {"10%:pause", "10%:@11:pause", 10, false},
		"more than the share of a count": {"1:pause", "1:@11:pause", 10, false},
		"one pod, and half":              {"10%:pause", "10%:@50:pause", 1, false},
		"one pod, and all requests":      {"1:pause", "1:@100:pause", 1, false},
		"a last bake without requests":   {"100%:600", "100%:@0:600", 10, false},

		"no match":                {headerCanary, "1:@0:pause 20%:@5:300", 10, true},
		"a narrower match":        {"1:canary=1:pause", "1:Canary=1+user=a:pause", 10, true},
		"a wider match":           {"1:canary=1+user=a:pause", "1:canary=1:pause", 10, false},
		"one more match":          {"1:canary=1:pause", "1:canary=1:user=a:pause", 10, false},
		"another value":           {"1:canary=1:pause", "1:canary=2:pause", 10, false},
		"an expression":           {"1:canary=.:pause", "1:canary=~.:pause", 10, false},
		"a match before the gate": {"2:pause", "1:host=~.* 2:pause", 10, false},
		"a match comes early":     {"1:pause 2:canary=1:pause", "1:canary=1:pause 2:canary=1:pause", 10, false},
		"a match is kept":         {headerCanary, "1:@0:canary=1:pause 20%:@5:canary=1:300", 10, true},
		"a match after the gates": {"1:pause", "1:pause 2:host=~.*", 10, true},

		"blue-green":                      {blueGreen, blueGreen, 10, true},
		"blue-green, with a step between": {blueGreen, "100%:@0:pause 100%:@50 100%:600", 10, true},
		"one batch for both":              {blueGreen, "100%:pause:600", 10, false},
		"both gates after the switch":     {blueGreen, "100%:pause 100%:600", 10, false},
		"both gates before the switch":    {blueGreen, "100%:@0:pause 100%:@0:600", 10, false},
		"a bake that is one short":        {blueGreen, "100%:@0:pause 100%:@99:600", 10, false},
	} {
		if got := isAccepted(routed(c.offered), routed(c.required), c.size); got != c.want {
			t.Errorf("%s: %q for %q at size %d: accepted = %t", name, c.offered, c.required, c.size, got)
		}
	}
}

func TestARequiredPlanKeepsItsRouteAndItsStablePods(t *testing.T) {
	type spec = v1alpha1.RolloutSpec
	overGRPC := &v1alpha1.Traffic{GRPCRoute: "web", Service: "web", DrainSeconds: 10}
	const sameBackend = "traffic must name HTTPRoute web and Service web"
	for name, c := range map[string]struct {
		edit func(*spec)
		want string
	}{
		"the same":        {func(*spec) {}, ""},
		"the variable":    {func(s *spec) { s.Traffic.Service = "{{target}}" }, ""},
		"a longer drain":  {func(s *spec) { s.Traffic.DrainSeconds = 11 }, ""},
		"a shorter drain": {func(s *spec) { s.Traffic.DrainSeconds = 9 }, "drainSeconds must be at least 10"},
		"no traffic":      {func(s *spec) { s.Traffic = nil }, sameBackend},
		"another route":   {func(s *spec) { s.Traffic.HTTPRoute = "idle" }, sameBackend},
		"another Service": {func(s *spec) { s.Traffic.Service = "idle" }, sameBackend},
		"another kind":    {func(s *spec) { s.Traffic = overGRPC }, sameBackend},
		"less surge":      {func(s *spec) { s.MaxSurge = new(intstr.FromInt32(1)) }, "at least 100%"},
		"in a group":      {func(s *spec) { s.Group = "release" }, whyNoGroup},
	} {
		offered := specOf(v1alpha1.KindDeployment, routed(blueGreen))
		c.edit(offered)
		wantVerdict(t, name, requiring(routed(blueGreen)).JudgePlan(offered, nil, 10), c.want)
	}
	member := specOf(v1alpha1.KindStatefulSet, routed(headerCanary))
	member.Group = "release"
	wantVerdict(t, "a kind without traffic", requiring(routed(headerCanary)).JudgePlan(member, nil, 10), "")
}

func TestWeightsAreNoWayRoundApprovers(t *testing.T) {
	const (
		allRequests = "before the new revision gets all requests"
		allPods     = "before all its pods are replaced"
		resize      = "a resize cannot"
	)
	under := func(plan *v1alpha1.RolloutPlan) Set {
		return Set{{Policy: "shop/gated", Rules: v1alpha1.Rules{Approvers: &v1alpha1.Approvers{}}, Plan: plan}}
	}
	for name, c := range map[string]struct{ policys, accepted, offered, want string }{
		"a canary":                      {offered: "1:@5:pause"},
		"all requests for one pod":      {offered: "1:@100:pause", want: allRequests},
		"all requests before the gate":  {offered: "1:@100 2:pause", want: allRequests},
		"a match before the gate":       {offered: "1:@0:host=~.*:pause", want: "a match could pick every request"},
		"a match after the gate":        {offered: "1:@0:pause 2:@0:host=~.*"},
		"the policy's match":            {policys: headerCanary, offered: "3:@0:canary=1:pause"},
		"the policy's blue-green":       {policys: blueGreen, offered: blueGreen},
		"a blue-green of its own":       {offered: blueGreen, want: allPods},
		"the switch comes first":        {policys: blueGreen, offered: "100%:pause 100%:600", want: allPods},
		"a resize drops a bake":         {accepted: "1:canary=1:30 5:@50:pause", offered: "1:canary=1 5:@50:pause"},
		"a resize after the gate":       {accepted: "1:@5:pause 5:@10", offered: "1:@5:pause 5:@30"},
		"a resize raises a gate":        {accepted: "1:pause 5:@8:pause", offered: "1:pause 5:@9:pause", want: resize},
		"a resize drops the weight":     {accepted: "1:pause 5:@20:pause", offered: "1:pause 5:pause", want: resize},
		"a resize adds a match":         {accepted: "1:pause 5:pause", offered: "1:pause 5:a=b:pause", want: resize},
		"a resize moves the gate later": {accepted: blueGreen, offered: "100%:@0 100%:pause", want: resize},
	} {
		var accepted *v1alpha1.RolloutPlan
		if c.accepted != "" {
			accepted = specOf(v1alpha1.KindDeployment, routed(c.accepted)).Plan()
		}
		offered := specOf(v1alpha1.KindDeployment, routed(c.offered))
		wantVerdict(t, name, under(routed(c.policys)).JudgePlan(offered, accepted, 10), c.want)
	}
	// Without its weights, the plan's gate comes after every pod.
	statefulSet := specOf(v1alpha1.KindStatefulSet, routed(blueGreen))
	wantVerdict(
		t,
		"a kind without traffic waits at one pod",
		under(routed(blueGreen)).JudgePlan(statefulSet, nil, 10),
		"",
	)
}
