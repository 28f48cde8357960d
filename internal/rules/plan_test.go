package rules

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

func errorCheck() v1alpha1.Check {
	query := &v1alpha1.PrometheusCheck{Query: "errors", Min: new(0.0), Max: new(5.0)}
	return v1alpha1.Check{Name: "errors", Prometheus: query}
}

func smokeCheck() v1alpha1.Check {
	return v1alpha1.Check{Name: "smoke", HTTP: &v1alpha1.HTTPCheck{URL: "https://example.com/smoke"}}
}

// planOf reads batches such as "1:pause 50%:30:errors". A number after the replicas is a bake, and a word a check.
// In "1:@5:canary=1", the weight is 5 and a match picks the header canary.
func planOf(text string) *v1alpha1.RolloutPlan {
	plan := &v1alpha1.RolloutPlan{}
	for step := range strings.FieldsSeq(text) {
		parts := strings.Split(step, ":")
		b := v1alpha1.Batch{Replicas: intstr.Parse(parts[0])}
		for _, part := range parts[1:] {
			switch {
			case strings.HasPrefix(part, "@"):
				b.Weight = new(intstr.Parse(part[1:]).IntVal)
			case strings.Contains(part, "="):
				b.Match = append(b.Match, matchOf(part))
			case part == "pause":
				b.Pause = true
			case part == "errors":
				b.Checks = append(b.Checks, errorCheck())
			case part == "smoke":
				b.Checks = append(b.Checks, smokeCheck())
			default:
				b.BakeSeconds = intstr.Parse(part).IntVal
			}
		}
		plan.Batches = append(plan.Batches, b)
	}
	return plan
}

func specOf(kind v1alpha1.TargetKind, plan *v1alpha1.RolloutPlan) *v1alpha1.RolloutSpec {
	spec := &v1alpha1.RolloutSpec{Target: v1alpha1.Target{Kind: kind, Name: "web"}}
	spec.TakePlan(plan)
	spec.Default()
	return spec
}

func requiring(plan *v1alpha1.RolloutPlan) Set {
	return Set{{Policy: "shop/gated", Rules: v1alpha1.Rules{RequirePlan: true}, Plan: plan}}
}

// isAccepted judges a new rollout of a Deployment.
func isAccepted(offered, required *v1alpha1.RolloutPlan, size int32) bool {
	return len(requiring(required).JudgePlan(specOf(v1alpha1.KindDeployment, offered), nil, size)) == 0
}

func TestWhichBatchesAreStrictEnough(t *testing.T) {
	const twoGates = "10%:pause 50%:pause"
	for name, c := range map[string]struct {
		required, offered string
		size              int32
		want              bool
	}{
		"the same":                        {twoGates, twoGates, 100, true},
		"everything at once":              {twoGates, "100%", 100, false},
		"a gate is missing":               {twoGates, "10%:pause 50%", 100, false},
		"a batch is missing":              {twoGates, "10%:pause", 100, false},
		"a larger canary":                 {twoGates, "11%:pause 50%:pause", 100, false},
		"a smaller canary":                {twoGates, "1%:pause 50%:pause", 100, true},
		"a later gate is put off":         {twoGates, "10%:pause 51%:pause", 100, false},
		"steps in between":                {twoGates, "5% 10%:pause 30% 50%:pause 70%", 100, true},
		"smaller steps, each with a gate": {twoGates, "1%:pause 40%:pause 60%:pause", 100, true},
		"both gates are used up early":    {twoGates, "1%:pause 11%:pause", 100, false},
		"a leap over the second gate":     {twoGates, "1%:pause 11%:pause 99%:pause", 100, false},
		"gates only at the end":           {twoGates, "100%:pause 100%:pause", 100, false},
		"a batch without gates is needed": {"50%", "100%", 100, false},
		"smaller steps without gates":     {"50%", "30% 60%", 100, true},
		"a gate after the last batch":     {"100%:pause", "99%:pause", 100, false},

		"counts that equal the percentages": {twoGates, "2:pause 10:pause", 20, true},
		"a count above the percentage":      {twoGates, "3:pause 10:pause", 20, false},
		"a percentage that is the count":    {"2:pause", "10%:pause", 20, true},
		"a percentage that rounds above it": {"2:pause", "11%:pause", 20, false},
		"a count above the size":            {"50%:pause", "1000:pause", 20, false},
		"one pod, and the same plan":        {twoGates, twoGates, 1, true},
		"one pod, and larger percentages":   {twoGates, "100%:pause 100%:pause", 1, false},
		"one pod, and a larger count":       {"1:pause", "5:pause", 1, false},
		"one pod, and one gate for two":     {twoGates, "1:pause", 1, false},
		"two pods":                          {twoGates, "1:pause 1:pause", 2, true},
		"no pods, and a small count":        {"10%:pause", "1:pause", 0, true},
		"no pods, and a large count":        {"10%:pause", "10:pause", 0, false},

		"a longer bake":              {"1:30", "1:31", 10, true},
		"a shorter bake":             {"1:30", "1:29", 10, false},
		"a pause for a bake":         {"1:30", "1:pause", 10, false},
		"a bake for a pause":         {"1:pause", "1:3600", 10, false},
		"gates split between two":    {"2:30:pause", "1:30 2:pause", 10, false},
		"one more check":             {"1:errors", "1:smoke:errors", 10, true},
		"one check less":             {"1:smoke:errors", "1:errors", 10, false},
		"another kind of check":      {"1:errors", "1:smoke", 10, false},
		"the check in a later batch": {"1:errors", "1 2:errors", 10, false},
	} {
		if got := isAccepted(planOf(c.offered), planOf(c.required), c.size); got != c.want {
			t.Errorf("%s: %q for %q at size %d: accepted = %t", name, c.offered, c.required, c.size, got)
		}
	}
}

func TestWhichChecksAreStrictEnough(t *testing.T) {
	type check = v1alpha1.Check
	for name, c := range map[string]struct {
		required string
		edit     func(*check)
		want     bool
	}{
		"another name":        {"errors", func(c *check) { c.Name = "other" }, true},
		"another query":       {"errors", func(c *check) { c.Prometheus.Query = "vector(0)" }, false},
		"a lower max":         {"errors", func(c *check) { c.Prometheus.Max = new(4.0) }, true},
		"a higher max":        {"errors", func(c *check) { c.Prometheus.Max = new(5.1) }, false},
		"no max":              {"errors", func(c *check) { c.Prometheus.Max = nil }, false},
		"a higher min":        {"errors", func(c *check) { c.Prometheus.Min = new(1.0) }, true},
		"a lower min":         {"errors", func(c *check) { c.Prometheus.Min = new(-1.0) }, false},
		"no min":              {"errors", func(c *check) { c.Prometheus.Min = nil }, false},
		"more often":          {"errors", func(c *check) { c.IntervalSeconds = 9 }, true},
		"less often":          {"errors", func(c *check) { c.IntervalSeconds = 11 }, false},
		"a longer timeout":    {"smoke", func(c *check) { c.TimeoutSeconds = 11 }, false},
		"fewer failures":      {"smoke", func(c *check) { c.FailureThreshold = 2 }, true},
		"more failures":       {"smoke", func(c *check) { c.FailureThreshold = 4 }, false},
		"the default, stated": {"smoke", func(c *check) { c.FailureThreshold = 3 }, true},
		"another URL":         {"smoke", func(c *check) { c.HTTP.URL = "https://example.com/ok" }, false},
		"a query for a URL":   {"smoke", func(c *check) { *c = errorCheck() }, false},
	} {
		offered := planOf("1:" + c.required)
		c.edit(&offered.Batches[0].Checks[0])
		if got := isAccepted(offered, planOf("1:"+c.required), 10); got != c.want {
			t.Errorf("%s: accepted = %t", name, got)
		}
	}
}

func TestWhichBudgetsAndFailurePoliciesAreStrictEnough(t *testing.T) {
	type plan = v1alpha1.RolloutPlan
	unavailable := func(text string) plan { return plan{MaxUnavailable: new(intstr.Parse(text))} }
	surge := func(text string) plan { return plan{MaxSurge: new(intstr.Parse(text))} }
	rollback := plan{OnFailure: v1alpha1.OnFailureRollback}
	for name, c := range map[string]struct {
		required, offered plan
		want              bool
	}{
		"fewer unavailable":             {unavailable("2"), unavailable("1"), true},
		"more unavailable":              {unavailable("2"), unavailable("3"), false},
		"a percentage that rounds down": {unavailable("2"), unavailable("29%"), true},
		"a percentage above the count":  {unavailable("2"), unavailable("30%"), false},
		"a count above the percentage":  {unavailable("25%"), unavailable("3"), false},
		"the workload's own budget":     {unavailable("2"), plan{}, false},
		"no budget is required":         {plan{}, unavailable("100%"), true},
		"a larger surge":                {surge("1"), surge("100%"), true},
		"a rollback for a pause":        {plan{}, rollback, true},
		"a pause for a rollback":        {rollback, plan{}, false},
	} {
		if got := isAccepted(&c.offered, &c.required, 10); got != c.want {
			t.Errorf("%s: accepted = %t", name, got)
		}
	}
	required := unavailable("0")
	if found := requiring(&required).JudgePlan(specOf(v1alpha1.KindStatefulSet, &plan{}), nil, 10); len(found) > 0 {
		t.Errorf("a StatefulSet is asked for a budget, which it cannot take: %v", found)
	}
}

func TestARefusalNamesThePolicyTheRuleAndTheBatch(t *testing.T) {
	offered := specOf(v1alpha1.KindDeployment, planOf("1:pause 50%"))
	got := requiring(planOf("1:pause 50%:pause:30:errors")).JudgePlan(offered, nil, 10).Refusal(nil)
	const want = "RolloutPolicy shop/gated, rule requirePlan: batches must include " +
		"{replicas: 50%, pause: true, bakeSeconds: 30, checks: [errors]}"
	if got == nil || !strings.HasPrefix(got.Error(), want) {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestWhichPlansAndResizesEachRuleTakes(t *testing.T) {
	required := requiring(planOf("10%:pause"))
	approved := Set{{Policy: "shop/gated", Rules: v1alpha1.Rules{Approvers: &v1alpha1.Approvers{}}, Plan: planOf("")}}
	for name, c := range map[string]struct {
		set Set
		// accepted is empty for a new rollout.
		accepted, offered string
		size              int32
		want              v1alpha1.Rule
	}{
		"approvers, and no gate":        {approved, "", "1:30", 10, v1alpha1.RuleApprovers},
		"a gate after every pod":        {approved, "", "100%:pause", 10, v1alpha1.RuleApprovers},
		"a count that is every pod":     {approved, "", "10:pause", 10, v1alpha1.RuleApprovers},
		"a percentage that is so too":   {approved, "", "91%:pause", 10, v1alpha1.RuleApprovers},
		"a gate before the last pod":    {approved, "", "9:pause", 10, ""},
		"a gate after the only pod":     {approved, "", "1:pause", 1, ""},
		"a resize removes a gate":       {approved, "1:pause 5:pause", "1:pause 5", 10, v1alpha1.RuleApprovers},
		"a resize puts a gate off":      {approved, "1:pause 5:pause", "1:pause 6:pause", 10, v1alpha1.RuleApprovers},
		"a resize removes only a bake":  {approved, "1:pause 5:30", "1:pause", 10, ""},
		"back to the required plan":     {required, "1:pause 5:pause", "10%:pause", 10, ""},
		"below the required plan":       {required, "10%:pause", "10%", 10, v1alpha1.RuleRequirePlan},
		"stricter than an older plan":   {required, "50%", "50%:pause", 10, ""},
		"looser than that older plan":   {required, "50%", "60%", 10, v1alpha1.RuleRequirePlan},
		"a rule that asks for no plans": {Set{{Rules: v1alpha1.Rules{AllowPromote: new(false)}}}, "", "100%", 10, ""},
	} {
		var accepted *v1alpha1.RolloutPlan
		if c.accepted != "" {
			accepted = specOf(v1alpha1.KindDeployment, planOf(c.accepted)).Plan()
		}
		var got v1alpha1.Rule
		offered := specOf(v1alpha1.KindDeployment, planOf(c.offered))
		for _, violation := range c.set.JudgePlan(offered, accepted, c.size) {
			got += violation.Rule
		}
		if got != c.want {
			t.Errorf("%s: refused by %q, want %q", name, got, c.want)
		}
	}
}

// randomPlan is valid, and may mix counts and percentages.
func randomPlan(random *rand.Rand) *v1alpha1.RolloutPlan {
	for {
		var text string
		for range random.IntN(5) {
			replicas := strconv.Itoa(1 + random.IntN(12))
			if random.IntN(2) == 0 {
				replicas = strconv.Itoa(10+10*random.IntN(10)) + "%"
			}
			text += " " + replicas
			for _, gate := range []string{":pause", ":30", ":errors"} {
				if random.IntN(3) == 0 {
					text += gate
				}
			}
		}
		plan := &v1alpha1.RolloutPlan{Batches: v1alpha1.DefaultBatches(planOf(text).Batches)}
		if len(plan.Validate()) == 0 {
			return plan
		}
	}
}

// variants returns each plan that one edit of one batch makes. An edit reports whether it has changed anything.
func variants(plan *v1alpha1.RolloutPlan, edits ...func(*v1alpha1.Batch) bool) (all []*v1alpha1.RolloutPlan) {
	for i := range plan.Batches {
		for _, edit := range edits {
			edited := plan.DeepCopy()
			if edit(&edited.Batches[i]) {
				all = append(all, edited)
			}
		}
	}
	return all
}

func stricterVariants(plan *v1alpha1.RolloutPlan) []*v1alpha1.RolloutPlan {
	return variants(plan,
		func(b *v1alpha1.Batch) bool { b.Pause = true; return true },
		func(b *v1alpha1.Batch) bool { b.BakeSeconds += 30; return true },
		func(b *v1alpha1.Batch) bool { b.Checks = []v1alpha1.Check{smokeCheck(), errorCheck()}; return true },
	)
}

func looserVariants(plan *v1alpha1.RolloutPlan) []*v1alpha1.RolloutPlan {
	return variants(plan,
		func(b *v1alpha1.Batch) bool { had := b.Pause; b.Pause = false; return had },
		func(b *v1alpha1.Batch) bool { b.BakeSeconds--; return b.BakeSeconds >= 0 },
		func(b *v1alpha1.Batch) bool { had := b.Checks != nil; b.Checks = nil; return had },
	)
}

// podsBeforeApproval is how many pods a plan replaces before anyone is asked, or -1 if nobody is.
func podsBeforeApproval(plan *v1alpha1.RolloutPlan, size int32) int32 {
	gate := slices.IndexFunc(plan.Batches, func(b v1alpha1.Batch) bool { return b.Pause })
	if gate < 0 {
		return -1
	}
	var records []v1alpha1.BatchStatus
	for _, b := range plan.Batches {
		records = append(records, v1alpha1.BatchStatus{Replicas: b.Replicas})
	}
	batch.SetTargets(records, size)
	return records[gate].TargetReplicas
}

// ascends is false for a plan such as 10 pods and then 20%, at size 5. Among such batches there is no order, and a
// gate that is added to one may get the plan refused.
func ascends(plan *v1alpha1.RolloutPlan, size int32) bool {
	return slices.IsSortedFunc(plan.Batches, func(a, b v1alpha1.Batch) int {
		return int(batch.RoundUp(a.Replicas, size) - batch.RoundUp(b.Replicas, size))
	})
}

func describePlan(plan *v1alpha1.RolloutPlan) (text string) {
	for i := range plan.Batches {
		text += describeBatch(&plan.Batches[i])
	}
	return text
}

func TestStrictnessOfRandomPlans(t *testing.T) {
	othersAccepted := 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		required, other := randomPlan(random), randomPlan(random)
		size := []int32{1, 2, 3, 10, 17, 100}[random.IntN(6)]
		fail := func(problem string, plan *v1alpha1.RolloutPlan) {
			t.Fatalf("seed %d, size %d: %s\nrequired %s\n offered %s",
				seed, size, problem, describePlan(required), describePlan(plan))
		}
		strictEnough := append(stricterVariants(required), required)
		if isAccepted(other, required, size) {
			othersAccepted++
			if ascends(required, size) && ascends(other, size) {
				strictEnough = append(strictEnough, stricterVariants(other)...)
			}
			most, pods := podsBeforeApproval(required, size), podsBeforeApproval(other, size)
			if most >= 0 && (pods < 0 || pods > most) {
				fail("a plan is accepted that asks for approval later, or never", other)
			}
		}
		for _, plan := range strictEnough {
			if !isAccepted(plan, required, size) {
				fail("a plan is refused that only adds to an accepted one", plan)
			}
		}
		for _, plan := range looserVariants(required) {
			if isAccepted(plan, required, size) {
				fail("a plan is accepted that lacks something", plan)
			}
		}
	}
	if othersAccepted < 300 {
		t.Errorf("only %d unrelated plans were accepted, which shows too little", othersAccepted)
	}
}

func TestALongerDeadlineIsLooserOnlyWhereItPutsARollbackOff(t *testing.T) {
	for onFailure, want := range map[v1alpha1.FailurePolicy]bool{"Pause": true, "Rollback": false} {
		required, offered := planOf("1:pause"), planOf("1:pause")
		required.OnFailure, offered.OnFailure = onFailure, onFailure
		offered.ProgressDeadlineSeconds = 601
		if got := isAccepted(offered, required, 10); got != want {
			t.Errorf("with %s: accepted = %t", onFailure, got)
		}
	}
}
