package v1alpha1

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

const (
	webRoute  = `traffic: {httpRoute: web, service: web}, `
	blueGreen = `batches: [{replicas: 100%, weight: 0, pause: true}, {replicas: 100%, weight: 100}]`
)

// fromFields decodes the inside of a YAML mapping.
func fromFields[T any](t *testing.T, fields string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), value); err != nil {
		t.Fatal(fields, err)
	}
	return value
}

func restartOf(t *testing.T, of TargetKind, fields string) *RolloutSpec {
	t.Helper()
	spec := fromFields[RolloutSpec](t, fields)
	spec.Target = Target{Kind: of, Name: "web"}
	spec.Restart = true
	return spec
}

// wantOneFault checks that the only fault begins with a text. Without one, there must be no fault.
func wantOneFault(t *testing.T, fields string, errs field.ErrorList, want string) {
	t.Helper()
	got := strings.Join(messagesOf(errs), "\n")
	if len(errs) > 1 || (got == "") != (want == "") || !strings.HasPrefix(got, want) {
		t.Errorf("%.200s: got %q, want %q", fields, got, want)
	}
}

func TestWhichTrafficIsValid(t *testing.T) {
	matching := func(match string) string { return webRoute + `batches: [{replicas: 1, match: [` + match + `]}]` }
	with := func(headers string) string { return matching(`{headers: [` + headers + `]}`) }
	const header = "batches[0].match[0].headers"
	for _, c := range []struct{ fields, want string }{
		{webRoute + blueGreen, ""},
		{`traffic: {grpcRoute: "{{target}}.rpc", service: "{{target}}-rpc", drainSeconds: 3600}`, ""},
		{`traffic: {service: web}`, "traffic: Required"},
		{`traffic: {httpRoute: web, grpcRoute: web, service: web}`, "traffic: Required"},
		{`traffic: {httpRoute: "{{name}}", service: web}`, "traffic.httpRoute: Invalid"},
		{`traffic: {grpcRoute: Web, service: web}`, "traffic.grpcRoute: Invalid"},
		{`traffic: {httpRoute: web}`, "traffic.service: Invalid"},
		{`traffic: {httpRoute: web, service: web, drainSeconds: -1}`, "traffic.drainSeconds: Invalid"},
		{`traffic: {httpRoute: web, service: web, drainSeconds: 3601}`, "traffic.drainSeconds: Invalid"},

		{`batches: [{replicas: 1}, {replicas: 2, weight: 0}]`, "batches[1]: Forbidden"},
		{`batches: [{replicas: 1, match: [{headers: [{name: a, value: b}]}]}]`, "batches[0]: Forbidden"},
		{webRoute + `batches: [{replicas: 1, weight: -1}]`, "batches[0].weight: Invalid"},
		{webRoute + `batches: [{replicas: 1, weight: 101}]`, "batches[0].weight: Invalid"},
		{webRoute + `batches: [{replicas: 1, weight: 5}, {replicas: 2, weight: 4}]`, "batches[1].weight: Invalid"},

		{with(`{name: a, value: b, type: Exact}, {name: c, value: ".*", type: RegularExpression}`), ""},
		{with(``), header + ": Required"},
		{with(strings.Repeat(`{},`, 5)), header + ": Too many"},
		{matching(strings.Repeat(`{},`, 5)), "batches[0].match: Too many"},
		{with(`{name: a b, value: c}`), header + "[0].name: Invalid"},
		{with(`{name: a, value: b}, {name: A, value: c}`), header + "[1].name: Duplicate"},
		{with(`{name: a, value: ""}`), header + "[0].value: Invalid"},
		{with(`{name: a, value: "b\nc"}`), header + "[0].value: Invalid"},
		{with(`{name: a, value: ` + strings.Repeat("b", 257) + `}`), header + "[0].value: Too long"},
		{with(`{name: a, value: b, type: Prefix}`), header + "[0].type: Unsupported"},
	} {
		spec := restartOf(t, KindDeployment, c.fields)
		spec.Default()
		wantOneFault(t, c.fields, spec.Validate(), c.want)
	}
	statefulSet := restartOf(t, KindStatefulSet, webRoute)
	statefulSet.Default()
	wantOneFault(t, webRoute, statefulSet.Validate(), "traffic: Forbidden: is only for a Deployment")
}

func TestAPlanEndsWithAllPodsAndAllRequests(t *testing.T) {
	for given, want := range map[string]string{
		`{replicas: 100%}`:              `{replicas: 100%}`,
		`{replicas: 100%, match: []}`:   `{replicas: 100%}`,
		`{replicas: 100%, weight: 100}`: `{replicas: 100%, weight: 100}`,
		`{replicas: 100%, weight: 0}`:   `{replicas: 100%, weight: 0}, {replicas: 100%}`,
		`{replicas: 1, weight: 100}`:    `{replicas: 1, weight: 100}, {replicas: 100%}`,
	} {
		got := DefaultBatches(fromFields[RolloutPlan](t, "batches: ["+given+"]").Batches)
		if diff := cmp.Diff(fromFields[RolloutPlan](t, "batches: ["+want+"]").Batches, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", given, diff)
		}
	}
}

func TestWhatARolloutTakesOfAPlansTraffic(t *testing.T) {
	const batches = `batches: [{replicas: 1, weight: 0, match: [{headers: [{name: a, value: b}]}]}]`
	const own = `traffic: {grpcRoute: own, service: own, drainSeconds: 1}, `
	plan := fromFields[RolloutPlan](t, `traffic: {httpRoute: "{{target}}", service: "{{target}}-http"}, `+batches)
	for _, c := range []struct {
		of          TargetKind
		given, want string
	}{
		{KindDeployment, ``, `traffic: {httpRoute: web, service: web-http, drainSeconds: 10}, ` + batches},
		{KindDeployment, own, own + batches},
		{KindStatefulSet, ``, `batches: [{replicas: 1}]`},
	} {
		spec := restartOf(t, c.of, c.given)
		spec.TakePlan(plan)
		if diff := cmp.Diff(restartOf(t, c.of, c.want), spec); diff != "" {
			t.Errorf("a %s with {%s}: -want +got:\n%s", c.of, c.given, diff)
		}
	}
}

func TestApproversNeedAGateBeforeAllRequests(t *testing.T) {
	const refused = "plan.batches: Required"
	for batches, want := range map[string]string{
		blueGreen: "",
		`batches: [{replicas: 1, weight: 100, pause: true}]`:                    refused,
		`batches: [{replicas: 100%, weight: 0}, {replicas: 100%, pause: true}]`: refused,
	} {
		policy := fromFields[RolloutPolicySpec](t, `rules: {approvers: {}}, plan: {`+webRoute+batches+`}`)
		wantOneFault(t, batches, policy.ValidateRules(), want)
	}
}
