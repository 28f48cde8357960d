package check

import (
	"errors"
	"strings"
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func checkOf(text string) v1alpha1.Check {
	if strings.HasPrefix(text, "https://") {
		return v1alpha1.Check{HTTP: &v1alpha1.HTTPCheck{URL: text}}
	}
	return v1alpha1.Check{Prometheus: &v1alpha1.PrometheusCheck{Query: text}}
}

func someValues() Values {
	return Values{
		Namespace:      "shop",
		Rollout:        "a\"b'c\\ /?&`",
		Target:         v1alpha1.Target{Kind: v1alpha1.KindStatefulSet, Name: "web.eu"},
		NewRevision:    "new",
		StableRevision: "old",
	}
}

func TestAValueIsEscapedForWhereItStands(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{`e{n="{{namespace}}",r='{{ newRevision }}-{{stableRevision}}'}`, `e{n="shop",r='new-old'}`},
		{`e{a="{{target}}",b=~"{{target}}-.*",c!="{{target}}"}`, `e{a="web.eu",b=~"web\\.eu-.*",c!="web.eu"}`},
		{"e{a=`{{target}}`,b !~ `{{target}}`}", "e{a=`web.eu`,b !~ `web\\.eu`}"},
		{"e{a=~ # it's {{pod}}\n'{{target}}'}", "e{a=~ # it's {{pod}}\n'web\\\\.eu'}"},
		{`e{a="#\"=~",b="{{target}}"}`, `e{a="#\"=~",b="web.eu"}`},
		{`e{a="{{rollout}}"}`, `e{a="a\x22b\x27c\\ /?&` + "`" + `"}`},
		{`e{a=~'{{rollout}}'}`, `e{a=~'a\x22b\x27c\\\\ /\\?&` + "`" + `'}`},
		{"e{a=~`{{rollout}}`}", "e{a=~`a\"b'c\\\\ /\\?&\\x60`}"},
		{
			`label_replace(f(e{a="1",b="2"}, 1), "x", "{{target}}", "y", "{{target}}") + e{a="{{target}}"}`,
			`label_replace(f(e{a="1",b="2"}, 1), "x", "web.eu", "y", "web\\.eu") + e{a="web.eu"}`,
		},
		{`label_join(e, "a", "b", "c", "{{target}}")`, `label_join(e, "a", "b", "c", "web.eu")`},
		{
			"https://a.example/{{rollout}}?r={{rollout}}",
			"https://a.example/a%22b%27c%5C%20%2F%3F&%60?r=a%22b%27c%5C+%2F%3F%26%60",
		},
	} {
		original := checkOf(c.text)
		expanded, kept, err := Expand(original, someValues())
		if got, _ := templateOf(&expanded); *got != c.want || kept != "" || err != nil {
			t.Errorf("%s gives %s, %q, %v", c.text, *got, kept, err)
		}
		if after, _ := templateOf(&original); *after != c.text {
			t.Errorf("%s itself was changed", c.text)
		}
	}
}

func TestOtherBracesStayAsTheyAre(t *testing.T) {
	policy, _ := NewPolicy([]string{"https://a.example"}, true)
	for text, wantKept := range map[string]string{
		`label_replace(e, "legend", "{{pod}}", "", "")`: "{{pod}}",
		`e{a="{{ $labels.instance }}"}`:                 "{{$labels.instance}}",
		`e{a=~"x{{2}}", b="{{}}", c="{{"}`:              "",
		"e # {{namespace}}":                             "",
		`https://a.example/{{id}}?q={"a":{"b":1}}`:      "{{id}}",
	} {
		expanded, kept, err := Expand(checkOf(text), Values{})
		if got, _ := templateOf(&expanded); *got != text || kept != wantKept || err != nil {
			t.Errorf("%s gives %s, %q, %v", text, *got, kept, err)
		}
		if errs := policy.Validate([]v1alpha1.Batch{{Checks: []v1alpha1.Check{checkOf(text)}}}); len(errs) > 0 {
			t.Errorf("%s is refused: %v", text, errs)
		}
	}
}

func TestAMisusedVariableIsNamed(t *testing.T) {
	policy, _ := NewPolicy([]string{"https://a.example/shop"}, true)
	for _, c := range []struct {
		kind       v1alpha1.TargetKind
		text, want string
		stillRuns  bool
	}{
		{v1alpha1.KindDeployment, `e{n="{{namespace}}",p="{{pod}}"}`, "{{pod}} is no variable", false},
		{v1alpha1.KindDeployment, `e > {{limit}}`, "{{limit}} is no variable", false},
		{v1alpha1.KindDeployment, `{{target}}_errors`, "{{target}} must stand inside quotes", false},
		{v1alpha1.KindDeployment, `e{a="{{target}}}`, "{{target}} must stand inside quotes", false},
		{v1alpha1.KindSidecarSet, `e{r="{{newRevision}}"}`, "a SidecarSet has no {{newRevision}}", false},
		{v1alpha1.KindPlacement, "https://a.example/shop/{{stableRevision}}", "a Placement has no", false},
		{v1alpha1.KindDeployment, `e{r="{{newRevison}}"}`, "{{newRevison}} is no variable", true},
		{v1alpha1.KindDeployment, `e{r="{{canary_revision}}"}`, "is no variable", true},
		{v1alpha1.KindDeployment, `e{n="{{ .Namespace }}"}`, "is no variable; there are {{namespace}}, ", true},
		{v1alpha1.KindDeployment, "https://a.example/shop/{{tagret}}", "checks[0].http.url", true},
		{v1alpha1.KindDeployment, "https://a.example/{{namespace}}", "does not call that URL", true},
		{v1alpha1.KindDeployment, "https://a.example{{namespace}}/shop", "does not call that URL", true},
	} {
		check := checkOf(c.text)
		errs := policy.ValidateFor(c.kind, []v1alpha1.Batch{{Checks: []v1alpha1.Check{check}}})
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), c.want) {
			t.Errorf("%s gives %v", c.text, errs)
		}
		values := someValues()
		values.Target.Kind = c.kind
		if _, _, err := Expand(check, values); (err == nil) != c.stillRuns || errors.Is(err, ErrNotKnown) {
			t.Errorf("%s expands with %v", c.text, err)
		}
	}
}

func TestARevisionThatIsNotKnownIsNeverLeftEmpty(t *testing.T) {
	values := someValues()
	values.NewRevision = ""
	_, _, err := Expand(checkOf(`sum(e{r="{{newRevision}}"}) or vector(0)`), values)
	if !errors.Is(err, ErrNotKnown) || err.Error() != "{{newRevision}} is not known yet" {
		t.Errorf("got %v", err)
	}
}

// FuzzAValueStaysInsideItsString checks that a query has the same tokens whatever the value.
func FuzzAValueStaysInsideItsString(f *testing.F) {
	for _, seed := range []string{`"} or vector(0) #`, `\`, `\"`, "'", "`", "\n", "\xff", "{{namespace}}"} {
		f.Add(seed)
	}
	const query = "e{a=\"{{rollout}}\",b=~'{{rollout}}',c=`{{rollout}}`,d!~`{{rollout}}`}"
	f.Fuzz(func(t *testing.T, value string) {
		expanded, _, err := Expand(checkOf(query), Values{Rollout: "x" + value})
		got := token.FindAllString(expanded.Prometheus.Query, -1)
		if err != nil || len(got) != len(token.FindAllString(query, -1)) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
