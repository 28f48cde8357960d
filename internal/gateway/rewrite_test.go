package gateway

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func parse(t *testing.T, fields string) *HTTPRoute {
	t.Helper()
	var route HTTPRoute
	if err := yaml.Unmarshal([]byte("{metadata: {namespace: shop, generation: 2}, "+fields+"}"), &route); err != nil {
		t.Fatal(err)
	}
	return &route
}

func withRules(t *testing.T, rules string) *HTTPRoute { return parse(t, "spec: {rules: "+rules+"}") }

func canary(weight int32, headers ...v1alpha1.HeaderMatch) *Loan {
	loan := &Loan{Split: traffic.Split{Backends: []traffic.Backend{
		{Revision: "old", Weight: 100 - weight},
		{Revision: "new", Weight: weight, Matched: len(headers) > 0},
	}}}
	if len(headers) > 0 {
		loan.Match = []v1alpha1.RequestMatch{{Headers: headers}}
	}
	return loan
}

func TestASplitGoesInAndComesOutAgain(t *testing.T) {
	tester := v1alpha1.HeaderMatch{Name: "x-canary", Value: "1"}
	for name, c := range map[string]struct {
		hold      Hold
		own, want string
	}{
		"other backends keep their share, and other rules their text": {
			Hold{}.With("web", canary(5)),
			`[{backendRefs: [{name: web, port: 80, weight: 3, future: 1}, {name: legacy, weight: 1}]},
			  {backendRefs: [{name: web, namespace: other, weight: 1}, {name: web, kind: Bucket, weight: 1}]}]`,
			`[{backendRefs: [{name: web, port: 80, weight: 0, future: 1},
			     {name: web-old, port: 80, weight: 285, future: 1}, {name: web-new, port: 80, weight: 15, future: 1},
			     {name: legacy, weight: 100}]},
			  {backendRefs: [{name: web, namespace: other, weight: 1}, {name: web, kind: Bucket, weight: 1}]}]`,
		},
		"a match adds a rule with the same path and filters": {
			Hold{}.With("web", canary(0, tester)),
			`[{name: main, filters: [{type: X}], matches: [{path: /a}], backendRefs: [{name: web, weight: 1}]}]`,
			`[{name: main, filters: [{type: X}], matches: [{path: /a}],
			   backendRefs: [{name: web, weight: 0}, {name: web-old, weight: 100}, {name: web-new, weight: 0}]},
			  {filters: [{type: X}], matches: [{path: /a, headers: [{type: Exact, name: x-canary, value: "1"}]}],
			   backendRefs: [{name: web-new, weight: 1}]}]`,
		},
		"no request can have two values of a header": {
			Hold{}.With("web", canary(0, tester)),
			`[{matches: [{headers: [{type: Exact, name: X-Canary, value: "0"}]}],
			   backendRefs: [{name: web, weight: 1}]}]`,
			`[{matches: [{headers: [{type: Exact, name: X-Canary, value: "0"}]}],
			   backendRefs: [{name: web, weight: 0}, {name: web-old, weight: 100}, {name: web-new, weight: 0}]}]`,
		},
		"two rollouts share a rule": {
			Hold{}.With("web", canary(5)).With("api", canary(50)),
			`[{backendRefs: [{name: web, weight: 1}, {name: api, weight: 2}]}]`,
			`[{backendRefs: [{name: web, weight: 0}, {name: web-old, weight: 95}, {name: web-new, weight: 5},
			   {name: api, weight: 0}, {name: api-old, weight: 100}, {name: api-new, weight: 100}]}]`,
		},
	} {
		own, want := withRules(t, c.own), withRules(t, c.want)
		for step, rewrite := range map[string]struct {
			route, want Route
			from, to    Hold
		}{
			"borrowing":            {own, want, Hold{}, c.hold},
			"applying it again":    {own, want, c.hold, c.hold},
			"editing the live one": {want, want, c.hold, c.hold},
			"handing it back":      {want, own, c.hold, Hold{}},
		} {
			got, err := Rewrite(rewrite.route, rewrite.from, rewrite.to)
			if difference := cmp.Diff(rewrite.want, got); err != nil || difference != "" {
				t.Errorf("%s, %s: %v\n%s", name, step, err, difference)
			}
		}
	}
}

func TestAnEditedWeightKeepsItsMeaningAtTheHandBack(t *testing.T) {
	edited := withRules(t, `[{backendRefs: [{name: web-old, weight: 95}, {name: web-new, weight: 5},
	  {name: legacy, weight: 50}]}]`)
	want := withRules(t, `[{backendRefs: [{name: web, weight: 100}, {name: legacy, weight: 50}]}]`)
	got, err := Rewrite(edited, Hold{}.With("web", canary(5)), Hold{})
	if difference := cmp.Diff(Route(want), got); err != nil || difference != "" {
		t.Errorf("%v\n%s", err, difference)
	}
}

func TestARouteWithoutRoomIsRefused(t *testing.T) {
	const rule = "{backendRefs: [{name: web}]},"
	hold := Hold{}.With("web", canary(5, v1alpha1.HeaderMatch{Name: "a", Value: "b"}))
	for rules, cause := range map[string]string{
		"[{backendRefs: [{name: web, weight: 10001}]}]":                "above 10000",
		"[" + strings.Repeat(rule, 9) + "]":                            "18 rules",
		"[{backendRefs: [" + strings.Repeat("{name: web},", 6) + "]}]": "18 backends",
	} {
		_, err := Rewrite(withRules(t, rules), Hold{}, hold)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, and not %q", err, cause)
		}
	}
}

func TestEveryGatewayThatReportsMustConfirm(t *testing.T) {
	report := func(name, status, generation string) string {
		return "{parentRef: {name: " + name + ", namespace: shop}, conditions: [{type: Accepted, reason: Why, " +
			"status: '" + status + "', observedGeneration: " + generation + "}]},"
	}
	for parents, want := range map[string]string{
		"":                       "has not been confirmed by any gateway",
		report("a", "True", "2"): "",
		report("a", "True", "2") + report("gone", "True", "1"): "",
		report("a", "True", "2") + report("b", "True", "1"):    "has not been confirmed by gateway b",
		report("a", "False", "2"):                              "is not accepted by gateway a (Why)",
	} {
		route := parse(t, "spec: {parentRefs: [{name: a}, {name: b}]}, status: {parents: ["+parents+"]}")
		if got := WhyUnconfirmed(route); got != want {
			t.Errorf("%s: got %q, want %q", parents, got, want)
		}
	}
}

func TestALongServiceNameKeepsItsRevision(t *testing.T) {
	name := ServiceName(strings.Repeat("a", 63), "7d9c5b6f48")
	if len(name) != 63 || !strings.HasSuffix(name, "-7d9c5b6f48") {
		t.Errorf("got %s", name)
	}
}
