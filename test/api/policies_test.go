package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	systemNamespace = "tidegate-system"
	// withoutBatches asks for a rollout that takes its policy's plan.
	withoutBatches = `{"name": "r", "target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v2"}}`
)

// at returns the path of something in the site's namespace.
func (s *site) at(path string) string { return "/api/v1/namespaces/" + s.namespace + "/" + path }

func (s *site) putPolicy(name, spec string) (view *store.RolloutPolicy) {
	s.t.Helper()
	reply := s.admin.Do(http.MethodPut, s.at("rolloutpolicies/"+name), spec, "Content-Type", yamlType)
	reply.WantPut(s.t)
	reply.Decode(s.t, &view)
	return view
}

// workload takes a name, which may have a query.
func (s *site) workload(name string) (view *store.Workload) {
	s.t.Helper()
	reply := s.as("viewer").Do(http.MethodGet, s.at("workloads/"+name), nil)
	reply.Want(s.t, http.StatusOK)
	reply.Decode(s.t, &view)
	return view
}

// planOf spells a rollout's plan on one line.
func planOf(r *store.Rollout) string {
	var steps []string
	for _, batch := range r.Batches {
		steps = append(steps, fmt.Sprint(batch.Replicas, map[bool]string{true: ":pause"}[batch.Pause]))
	}
	return fmt.Sprintf("%s surge=%v %s %ds policy=%s",
		strings.Join(steps, ","), r.MaxSurge, r.OnFailure, r.ProgressDeadlineSeconds, r.Policy)
}

func TestAPolicyIsWrittenReadAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.at("rolloutpolicies/web")
	const spec = `{"selector": {"matchLabels": {"app": "web"}},
		"plan": {"batches": [{"replicas": "1", "pause": true}], "maxSurge": "50%", "onFailure": "Rollback"}}`
	s.admin.Do(http.MethodPut, path+"?dryRun=true", spec).Want(t, http.StatusCreated)
	s.wantNothingStored()
	s.admin.Do(http.MethodPut, path, spec).Want(t, http.StatusCreated)

	var got store.RolloutPolicy
	reply := s.as("viewer").Do(http.MethodGet, path, nil)
	reply.Decode(t, &got)
	rig.WantEqual(t, `"`+got.ResourceVersion+`"`, reply.Header.Get("ETag"))
	rig.WantEqual(t, "app=web Allow", fmt.Sprintf("%s %s", got.Selector, got.OnTemplateChange))
	rig.WantEqual(t, store.RolloutPlan{
		Batches: []store.PlannedBatch{
			{Replicas: store.IntOrPercent{Value: 1}, Pause: true, Checks: []store.PlannedCheck{}},
			{Replicas: store.IntOrPercent{Value: 100, Percent: true}, Checks: []store.PlannedCheck{}},
		},
		MaxSurge:                &store.IntOrPercent{Value: 50, Percent: true},
		ProgressDeadlineSeconds: 600,
		OnFailure:               store.OnFailureRollback,
	}, got.Plan)
	stored := s.admin.Do(http.MethodGet, path+"/spec", nil)
	rig.WantEqual(t, got.Generation, s.putPolicy("web", string(stored.Body)).Generation)

	var put struct{ PutRolloutPolicy store.RolloutPolicy }
	query(t, s.admin, fmt.Sprintf(`mutation {putRolloutPolicy(namespace: %q, name: "zoo", spec: {
		selector: {matchExpressions: [{key: "tier", operator: "In", values: ["a", "b"]}]}, onTemplateChange: Refuse,
		plan: {batches: [{replicas: "10%%", bakeSeconds: 5}]}})
		{selector onTemplateChange plan {batches {bakeSeconds}}}}`,
		s.namespace), nil, &put)
	zoo := put.PutRolloutPolicy
	rig.WantEqual(t, "tier in (a,b) Refuse 5",
		fmt.Sprintf("%s %s %d", zoo.Selector, zoo.OnTemplateChange, zoo.Plan.Batches[0].BakeSeconds))
	var first, second store.Page[store.RolloutPolicy]
	s.admin.Do(http.MethodGet, "/api/v1/rolloutpolicies?limit=1", nil).Decode(t, &first)
	s.admin.Do(http.MethodGet, "/api/v1/rolloutpolicies?limit=1&after="+first.Next, nil).Decode(t, &second)
	if first.Items[0].Name != "web" || second.Total != 2 || second.Next != "" || second.Items[0].Name != "zoo" {
		t.Errorf("the pages are %+v and %+v", first, second)
	}

	s.admin.Do(http.MethodDelete, path, nil).Want(t, http.StatusOK)
	wantRefusal(t, s.admin.Do(http.MethodGet, path, nil), "NOT_FOUND", "no rollout policy web")
	s.awaitAudit("transport=rest operation=deleteRolloutPolicy namespace=%s name=web dryRun=false allowed=true")
	s.awaitAudit("transport=graphql operation=putRolloutPolicy namespace=%s name=zoo dryRun=false allowed=true")
}

// awaitAudit waits for a line of the audit log. The format takes the namespace.
func (s *site) awaitAudit(format string) {
	s.t.Helper()
	rig.Eventually(s.t, "the audit log", func() error {
		if want := fmt.Sprintf(format, s.namespace); !strings.Contains(server.Log(), want) {
			return fmt.Errorf("it lacks %s", want)
		}
		return nil
	})
}

func TestABadPolicyIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const all = "selector: {}\n"
	const check = `{name: smoke, http: {url: "https://checks.example.com/"}}`
	tooMany := strings.Repeat("{replicas: 1}, ", 101)
	for spec, want := range map[string]string{
		"plan: {}":                                                    "selector",
		"selector:":                                                   "selector",
		"selector: {app: web}":                                        `unknown field "selector.app"`,
		"selector: {matchLabels: {a b: c}}":                           "selector",
		"selector: {matchLabels: {a: 1}}":                             "matchLabels",
		all + "namespaceSelector: {}":                                 "only a policy in namespace " + systemNamespace,
		all + "onTemplateChange: Sometimes":                           "onTemplateChange",
		all + "batches: [{replicas: 1}]":                              "batches: there is no such field",
		all + "plan: {supersede: true}":                               "plan.supersede",
		all + "plan: {batches: [" + tooMany + "]}":                    "plan.batches: Too many",
		all + "plan: {batches: [{replicas: 2}, {replicas: 1}]}":       "plan.batches[1].replicas",
		all + "plan: {maxSurge: 0, maxUnavailable: 0}":                "plan.max",
		all + "plan: {progressDeadlineSeconds: 0}":                    "plan.progressDeadlineSeconds",
		all + "plan: {batches: [{replicas: 1, checks: [{name: a}]}]}": "plan.batches[0].checks[0]",
		all + "plan: {batches: [{replicas: 1, bakeSeconds: 9, checks: [" + check + "]}]}": "--check-url-prefix",
	} {
		reply := s.admin.Do(http.MethodPut, s.at("rolloutpolicies/p"), spec, "Content-Type", yamlType)
		wantRefusal(t, reply, "INVALID", want)
	}
	misspelt := `mutation {putRolloutPolicy(namespace: %q, name: "p", spec: {selector: {matchLabel: {a: "b"}}}) {name}}`
	wantRefusal(t, s.admin.GraphQL(fmt.Sprintf(misspelt, s.namespace), nil), "INVALID", "matchLabel")
	s.wantNothingStored()

	// kubectl is not held to the server's list of URLs, so the rollout that would take such a plan is.
	_, err := s.Kubectl("apply", "--namespace", s.namespace, "-f", save(t, "policy.yaml", []byte(
		"apiVersion: tidegate.dev/v1alpha1\nkind: RolloutPolicy\nmetadata: {name: p}\n"+
			"spec: {selector: {}, plan: {batches: [{replicas: 1, bakeSeconds: 9, checks: ["+check+"]}]}}")))
	rig.Must(t, err)
	wantRefusal(t, s.admin.Do(http.MethodPost, s.path, withoutBatches), "INVALID",
		"policy "+s.namespace+"/p", "--check-url-prefix")
}

func TestARolloutWithoutBatchesCopiesItsPolicysPlan(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	operator := s.as("operator")
	s.CreateReady(t, rig.StatefulSet(s.namespace, "web", "web:v1", 1))
	s.CreateReady(t, rig.Deployment(s.namespace, "other", "web:v1", 1))
	s.putPolicy("p", `{selector: {matchLabels: {app: web}},
		plan: {batches: [{replicas: 1, pause: true}], maxSurge: 2, onFailure: Rollback, progressDeadlineSeconds: 300}}`)
	rig.WantEqual(t, "p", s.workload("web").Policy)
	rig.WantEqual(t, "", s.workload("other").Policy)

	const copied = "1:pause,100% surge=2 Rollback 300s policy=p"
	for edit, want := range map[[2]string]string{
		{`"images"`, `"batches": [], "images"`}:                copied,
		{`"images"`, `"onFailure": "Pause", "images"`}:         "1:pause,100% surge=2 Pause 300s policy=p",
		{`"images"`, `"batches": [{"replicas": 2}], "images"`}: "2,100% surge=<nil> Pause 600s policy=",
		{"Deployment", "StatefulSet"}:                          "1:pause,100% surge=<nil> Rollback 300s policy=p",
		{`"web"`, `"other"`}:                                   "100% surge=<nil> Pause 600s policy=",
	} {
		body := strings.Replace(withoutBatches, edit[0], edit[1], 1)
		rig.WantEqual(
			t,
			want,
			planOf(operator.Do(http.MethodPost, s.path+"?dryRun=true", body).View(t, http.StatusCreated)),
		)
	}

	r := operator.Start(t, s.namespace, withoutBatches)
	rig.WantEqual(t, store.SourceAPI, r.AwaitGate(0).Source)
	byKey := strings.NewReplacer(`"name": "r", `, "", "Deployment", "StatefulSet").Replace(withoutBatches)
	keyed := operator.Do(http.MethodPost, s.path, byKey, "Idempotency-Key", "7").View(t, http.StatusCreated)
	wantRepeats := func() {
		t.Helper()
		rig.WantEqual(t, copied, planOf(operator.Do(http.MethodPost, s.path, withoutBatches).View(t, http.StatusOK)))
		again := operator.Do(http.MethodPost, s.path, byKey, "Idempotency-Key", "7").View(t, http.StatusOK)
		rig.WantEqual(t, keyed.UID, again.UID)
	}
	s.putPolicy("p", `{selector: {}, plan: {batches: [{replicas: 2, pause: true}]}}`)
	wantRepeats()
	r.Do("resume")
	r.Await(store.PhaseSucceeded, "Completed")
	undo := operator.Do(http.MethodPost, r.Path+"/undo?dryRun=true", nil).View(t, http.StatusCreated)
	rig.WantEqual(t, "100% surge=2 Pause 300s policy=", planOf(undo))
	s.admin.Do(http.MethodDelete, s.at("rolloutpolicies/p"), nil).Want(t, http.StatusOK)
	wantRepeats()
}

func TestANamespacesPolicyGoesBeforeThePlatforms(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	platform := server.As(s.Token("platform", systemNamespace+"=admin"))
	path := "/api/v1/namespaces/" + systemNamespace + "/rolloutpolicies/" + s.namespace
	wantRefusal(t, platform.Do(http.MethodPut, path, `{"selector": {}}`), "INVALID", "namespaceSelector")
	spec := fmt.Sprintf(`{"selector": {}, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": %q}},
		"plan": {"batches": [{"replicas": 2}]}}`, s.namespace)
	wantRefusal(t, s.admin.Do(http.MethodPut, path, spec), "FORBIDDEN")
	platform.Do(http.MethodPut, path, spec).Want(t, http.StatusCreated)

	wantPolicy := func(namespace, name, batches string) {
		t.Helper()
		want := fmt.Sprintf(`"policy":%q,"policyNamespace":%q`, name, namespace)
		for _, reply := range []rig.Reply{
			s.admin.Do(http.MethodGet, s.at("workloads/web"), nil),
			s.admin.GraphQL(`{workloads {nodes {policy policyNamespace}}}`, nil),
		} {
			rig.WantWords(t, reply.String(), want)
		}
		dryRun := s.admin.Do(http.MethodPost, s.path+"?dryRun=true", withoutBatches)
		rig.WantWords(t, dryRun.String(), want)
		rig.WantWords(t, planOf(dryRun.View(t, http.StatusCreated)), batches)
	}
	wantPolicy(systemNamespace, s.namespace, "2,100%")
	everywhere := server.As(s.Token("auditor", "*=viewer")).Do(http.MethodGet, "/api/v1/workloads?limit=500", nil)
	rig.WantWords(t, everywhere.String(), fmt.Sprintf(`"policy":%q`, s.namespace))
	s.putPolicy("own", `{selector: {}, plan: {batches: [{replicas: 1}]}}`)
	wantPolicy(s.namespace, "own", "1,100%")
}

func TestADryRunListsItsFieldsAndOnlyAnAdminSeesValues(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const app = "spec.template.spec.containers[app]"
	const patch = `"patch": {"spec": {"containers": [{"name": "app", "env": [{"name": "KEY", "value": "hunter2"}]}]}}, `
	patched := strings.Replace(withoutBatches, `"images"`, patch+`"images"`, 1)
	changes := func(role, path string, body any) []store.FieldChange {
		t.Helper()
		return s.as(role).Do(http.MethodPost, path+"?dryRun=true", body).View(t, http.StatusCreated).Changes
	}
	rig.WantEqual(t, []store.FieldChange{
		{Path: app + ".env[KEY].name", Action: store.FieldAdded, To: new("KEY")},
		{Path: app + ".env[KEY].value", Action: store.FieldAdded, To: new("hunter2")},
		{Path: app + ".image", Action: store.FieldChanged, From: new("web:v1"), To: new("web:v2")},
	}, changes("admin", s.path, patched))
	rig.WantEqual(t, []store.FieldChange{{Path: app + ".image", Action: store.FieldChanged}},
		changes("operator", s.path, withoutBatches))
	rig.WantEqual(t, []store.FieldChange{}, changes("operator", s.path, strings.Replace(withoutBatches, "v2", "v1", 1)))
	overGraphQL := s.as("operator").GraphQL(fmt.Sprintf(`mutation {createRollout(dryRun: true, input: {namespace: %q,
		target: {kind: Deployment, name: "web"}, images: [{container: "app", image: "web:v2"}]})
		{changes {path action to}}}`, s.namespace), nil)
	rig.WantWords(t, overGraphQL.String(), `[{"path":"`+app+`.image","action":"Changed","to":null}]`)

	s.addSidecars()
	const sidecars = `{"target": {"kind": "SidecarSet", "name": "r"}, "images": {"agent": "agent:v2"}}`
	rig.WantEqual(t, []store.FieldChange{
		{Path: "images[agent]", Action: store.FieldChanged, From: new("agent:v1"), To: new("agent:v2")},
	}, changes("admin", s.path, sidecars))

	if real := s.admin.Do(http.MethodPost, s.path, patched).View(t, http.StatusCreated); real.Changes != nil {
		t.Errorf("a real create lists %+v", real.Changes)
	}
}
