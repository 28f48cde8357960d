package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/test/internal/rig"
)

// faultyPaths returns the fields of an INVALID reply of either transport, sorted and joined with spaces.
func faultyPaths(t *testing.T, reply rig.Reply) string {
	t.Helper()
	wantRefusal(t, reply, "INVALID")
	var body struct {
		Fields []service.FieldError
		Errors []struct {
			Extensions struct{ Fields []service.FieldError }
		}
	}
	reply.Decode(t, &body)
	for _, err := range body.Errors {
		body.Fields = append(body.Fields, err.Extensions.Fields...)
	}
	var paths []string
	for _, fault := range body.Fields {
		if fault.Message == "" {
			t.Errorf("%s has no message: %s", fault.Path, reply)
		}
		paths = append(paths, fault.Path)
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

func wantFields(t *testing.T, request string, reply rig.Reply, want string) {
	t.Helper()
	if got := faultyPaths(t, reply); got != want {
		t.Errorf("%.200s: got the fields %q, want %q, in %.600s", request, got, want, reply)
	}
}

func fromYAML(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	rig.Must(t, yaml.Unmarshal([]byte(text), &fields))
	return fields
}

func TestAnInvalidRolloutHasTheSameFieldsHoweverItIsSent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const web = `target: {kind: Deployment, name: "web"}, `
	for fields, want := range map[string]string{
		web + `batchs: []`: "batchs",
		web + `batches: [{replicas: 1, paused: true}]`:     "batches[0].paused",
		web + `batches: [{replicas: 1, pause: "later"}]`:   "batches[0].pause",
		web + `batches: [{replicas: 1}, {replicas: "x"}]`:  "batches[1].replicas",
		web + `batches: [{replicas: 3}, {replicas: 2}]`:    "batches[1].replicas",
		web + `maxSurge: "-1%", keepWarm: -1`:              "keepWarm maxSurge",
		web + `progressDeadlineSeconds: 99999999999`:       "progressDeadlineSeconds",
		web + `onFailure: Explode`:                         "onFailure",
		web + `name: "Web V2"`:                             "name",
		web + `reason: "` + strings.Repeat("x", 501) + `"`: "reason",
		web + `override: true`:                             "reason",
		`target: {kind: Deployment, name: "wbe"}`:          "target.name",
		`target: {kind: CronJob, name: "web"}`:             "target.kind",
	} {
		fields = "restart: true, " + fields
		wantFields(t, "REST "+fields, s.admin.Do(http.MethodPost, s.path, fromYAML(t, "{"+fields+"}")), want)

		input := fmt.Sprintf("{namespace: %q, %s}", s.namespace, fields)
		wantFields(
			t,
			"literal "+fields,
			s.admin.GraphQL("mutation {createRollout(input: "+input+") {name}}", nil),
			want,
		)

		const mutation = `mutation($in: CreateRolloutInput!) {createRollout(input: $in) {name}}`
		wantFields(t, "variable "+fields, s.admin.GraphQL(mutation, map[string]any{"in": fromYAML(t, input)}), want)
	}
	s.wantNothingStored()
}

func TestEveryKindOfFaultInRESTNamesItsField(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const web = `target: {kind: Deployment, name: web}, `
	const set = `selector: {matchLabels: {a: b}}, containers: [{name: one, image: x}, {name: two, image: x, `
	for _, c := range []struct{ request, body, want string }{
		{"POST rollouts", `{images: {app: x}}`, "target"},
		{"POST rollouts", `{` + web + `restart: true, batches: [{pause: true}]}`, "batches[0].replicas"},
		{"POST rollouts", `{` + web + `images: {app: 3}}`, "images[app]"},
		{"POST rollouts", `{` + web + `images: {app: Web V2}}`, "images[app]"},
		{"POST rollouts", `{` + web + `images: {ap: x}}`, "images"},
		{"POST rollouts", `{` + web + `toRevision: 9}`, "toRevision"},
		{"POST rollouts", `{` + web + `patch: {spec: {dnsPolicy: Guess}}}`, "patch"},
		{"POST rollouts", `{` + web + `batches: [` + strings.Repeat(`{replicas: 1},`, 101) + `]}`, "batches"},
		{"POST rollouts", `[1, 2]`, ""},
		{"POST rollouts?dryrun=true", gated, "dryrun"},
		{"POST rollouts?dryRun=true&dryRun=false", gated, "dryRun"},
		{"GET rollouts?limit=0", "", "limit"},
		{"GET rollouts?after=x", "", "after"},
		{"GET rollouts/r?waitFor=Paused&timeout=2h", "", "timeout"},
		{"PUT rolloutpolicies/P_1", `{selector: {}}`, "name"},
		{"PUT rolloutpolicies/p", `{selector: {matchLabel: {a: b}}}`, "selector.matchLabel"},
		{"PUT rolloutpolicies/p", `{selector: {}, plan: {progressDeadlineSeconds: 0}}`, "plan.progressDeadlineSeconds"},
		{"PUT rolloutpolicies/p", `{selector: {}, rules: {approvers: {count: 0}}}`, "rules.approvers.count"},
		{"PUT rolloutpolicies/p", `{selector: {}, notify: [{secretRef: {name: a}, format: x}]}`, "notify[0].format"},
		{"PUT standbypools/p", `{` + web + `replicas: -1}`, "replicas"},
		{"PUT sidecarsets/s", `{` + set + `imag: x}]}`, "containers[1].imag"},
		{"PUT sidecarsets/s", `{` + set + `args: x}]}`, "containers[1].args"},
		{"PUT sidecarsets/s", `{` + set + `resources: {limits: {cpu: much}}}]}`, "containers[1].resources.limits.cpu"},
		{"PUT sidecarsets/s", `{` + set + `imagePullPolicy: Often}]}`, "containers[1].imagePullPolicy"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		reply := s.admin.Do(method, "/api/v1/namespaces/"+s.namespace+"/"+path, c.body, "Content-Type", yamlType)
		wantFields(t, c.request+" "+c.body, reply, c.want)
	}
	s.wantNothingStored()
}

func TestGraphQLNamesAFieldByItsArgumentAndNotItsVariable(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ref := fmt.Sprintf(`namespace: %q, name: "r"`, s.namespace)
	for _, c := range []struct{ operation, variables, want string }{
		{`{rollouts(first: 0) {totalCount}}`, `{}`, "first"},
		{`{... on Query {rollouts(phase: Busy) {totalCount}}}`, `{}`, "phase"},
		{`{rollouts {totl}}`, `{}`, ""},
		{
			`mutation($b: [BatchInput!]) {undoRollout(` + ref + `, plan: {batches: $b}) {name}}`,
			`{b: [{replicas: 1}, {pause: true}]}`, "batches[1].replicas",
		},
		{
			`mutation {putRolloutPolicy(` + ref + `, spec: {selector: {}, plan: {maxSurge: "x"}}) {name}}`,
			`{}`, "plan.maxSurge",
		},
		{
			`mutation($l: LabelInput!) {undoRollout(` + ref + `, plan: {labels: [$l, $l]}) {name}}`,
			`{l: {key: a, value: b}}`, "labels",
		},
	} {
		wantFields(t, c.operation, s.admin.GraphQL(c.operation, fromYAML(t, c.variables)), c.want)
	}
}

func TestTheListOfFieldsIsCapped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	body := fromYAML(t, gated)
	for i := range 50 {
		body[fmt.Sprint(i, strings.Repeat("x", 2000))] = true
	}
	reply := s.admin.Do(http.MethodPost, s.path, body)
	if count := strings.Count(faultyPaths(t, reply), "[...]"); count != 10 || len(reply.Body) > 16<<10 {
		t.Errorf("got %d shortened paths in %d bytes", count, len(reply.Body))
	}
}
