package policies

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	systemNamespace = "tidegate"

	allow   = v1alpha1.TemplateChangeAllow
	refuse  = v1alpha1.TemplateChangeRefuse
	rollOut = v1alpha1.TemplateChangeRollout
)

// team returns a policy of namespace shop. Its plan has a gate after the canary, or is empty if that is.
func team(
	name string,
	onChange v1alpha1.TemplateChangePolicy,
	canary string,
	r *v1alpha1.Rules,
) v1alpha1.RolloutPolicy {
	policy := v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	policy.Spec.OnTemplateChange = onChange
	policy.Spec.Rules = r
	if canary != "" {
		policy.Spec.Plan.Batches = []v1alpha1.Batch{{Replicas: intstr.Parse(canary), Pause: true}}
	}
	return policy
}

func platform(onChange v1alpha1.TemplateChangePolicy, canary string, r *v1alpha1.Rules) v1alpha1.RolloutPolicy {
	policy := team("platform", onChange, canary, r)
	policy.Namespace = systemNamespace
	policy.Spec.NamespaceSelector = &metav1.LabelSelector{}
	return policy
}

func scopeOf(all ...v1alpha1.RolloutPolicy) Scope {
	return NewScope(all, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, systemNamespace)
}

func TestATeamsPolicyCannotUndercutThePlatformsRules(t *testing.T) {
	required := &v1alpha1.Rules{RequirePlan: true}
	approved := &v1alpha1.Rules{Approvers: &v1alpha1.Approvers{}}
	frozen := &v1alpha1.Rules{Freezes: []v1alpha1.Freeze{{Name: "night", Schedule: "0 22 * * *", Duration: "8h"}}}
	strict := platform(rollOut, "10%", required)
	for name, c := range map[string]struct {
		platform, team v1alpha1.RolloutPolicy
		want           string
	}{
		"the platform has no rules": {platform(refuse, "10%", nil), team("team", allow, "", nil), "team"},
		"the same plan":             {strict, team("team", rollOut, "10%", nil), "team"},
		"a stricter plan":           {strict, team("team", rollOut, "1", nil), "team"},
		"a looser plan":             {strict, team("team", rollOut, "50%", nil), "platform"},
		"looser only when small":    {strict, team("team", rollOut, "2", nil), "platform"},
		"no plan":                   {strict, team("team", rollOut, "", nil), "platform"},
		"it lets changes through":   {strict, team("team", allow, "1", nil), "platform"},
		"it names no onChange":      {strict, team("team", "", "1", nil), "platform"},
		"it refuses changes":        {strict, team("team", refuse, "1", nil), "team"},
		"it rolls out the refused":  {platform(refuse, "10%", required), team("team", rollOut, "1", nil), "platform"},
		"no gate for the approvers": {platform(rollOut, "10%", approved), team("team", rollOut, "", nil), "platform"},
		"any gate for them":         {platform(rollOut, "10%", approved), team("team", rollOut, "50%", nil), "team"},
		"approvers with no plan":    {platform(allow, "", approved), team("team", allow, "", nil), "team"},
		"a way round a freeze":      {platform(rollOut, "", frozen), team("team", allow, "1", nil), "platform"},
		"any plan in a freeze":      {platform(rollOut, "10%", frozen), team("team", rollOut, "", nil), "team"},

		// Where each undercuts the other, the template must still be guarded.
		"the team's plan is stricter": {strict, team("team", allow, "1", required), "platform"},
		"the team guards better":      {strict, team("team", refuse, "50%", required), "team"},
	} {
		if got := scopeOf(c.platform, c.team).For(nil).Name; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestThePlanIsOfTheFirstPolicyThatKeepsAllRulesAndTheRulesAreOfAll(t *testing.T) {
	noPromotion := &v1alpha1.Rules{AllowPromote: new(false)}
	other := team("other", refuse, "1", noPromotion)
	other.Spec.Selector.MatchLabels = map[string]string{"tier": "other"}
	scope := scopeOf(
		platform(rollOut, "10%", &v1alpha1.Rules{RequirePlan: true}),
		team("c", rollOut, "1", nil),
		team("b", rollOut, "5%", nil),
		team("a", rollOut, "50%", noPromotion),
		other,
	)
	if got := scope.For(nil).Name; got != "b" {
		t.Errorf("the plan is that of %s", got)
	}
	var got []string
	for _, applied := range scope.Rules(nil) {
		got = append(got, applied.Policy)
	}
	if want := []string{"shop/a", "tidegate/platform"}; !slices.Equal(got, want) {
		t.Errorf("the rules are of %v, want %v", got, want)
	}
	if policy := scopeOf(other).For(nil); policy != nil {
		t.Errorf("%s applies, which does not select the workload", policy.Name)
	}
}
