package groups

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestABadGroupIsRefusedByPath(t *testing.T) {
	s := newAPISite(t, "api", "web")
	withSecond := func(fields string) string {
		return "members: [" + member("Deployment", "api", "v2") + ", {" + fields + "}]"
	}
	const web = "name: web, target: {kind: Deployment, name: web}, "
	withBatches := func(batches string) string { return toV2("api", "web") + ", batches: [" + batches + "]" }
	var crowd []string
	for i := range 51 {
		crowd = append(crowd, fmt.Sprint("app-", i))
	}
	manyBatches := strings.Join(slices.Repeat([]string{"{members: {api: 1}}"}, 101), ", ")
	const check = `{members: {api: 1}, checks: [{name: a, http: {url: "https://example.invalid/"}}]}`
	const badPatch = `patch: {spec: {containers: [{name: app, ports: [{containerPort: 70000}]}]}}`
	for _, c := range []struct{ body, paths string }{
		{"members: []", "members"},
		{toV2(crowd...), "members"},
		{withBatches(manyBatches), "batches"},
		{toV2("gone", "api", "lost"), "members[0].target.name members[2].target.name"},
		{withSecond(web + `images: {other: "a:v1"}`), "members[1].images"},
		{withSecond(web + `images: {app: 3}`), "members[1].images[app]"},
		{withSecond(web + badPatch), "members[1].patch"},
		{withSecond(web + "toRevision: 0"), "members[1].toRevision"},
		{withSecond(web + "restart: true, prewarm: true"), "members[1].prewarm"},
		{withSecond("name: api, target: {kind: Deployment, name: web}, restart: true"), "members[1].name"},
		{withSecond("name: b, target: {kind: Deployment, name: api}, restart: true"), "members[1].target"},
		{withBatches("{members: {db: 1}}"), "batches[0].members"},
		{withBatches("{members: {api: many}}"), "batches[0].members[api]"},
		{withBatches("{members: {api: 2}}, {members: {api: 1}}"), "batches[1].members[api]"},
		{withBatches("{members: {api: 1}, nodeSelector: {zone: a}}"), "batches[0].nodeSelector"},
		{withBatches(check), "batches[0].checks[0].http.url"},
		{toV2("api") + ", progressDeadlineSeconds: 0", "progressDeadlineSeconds"},
		{toV2("api") + ", name: Release", "name"},
	} {
		s.wantFields(s.post(s.admin, "rolloutgroups", c.body), strings.Fields(c.paths)...)
	}
	rig.WantRefused(t, s.post(s.admin, "rolloutgroups/none/pause"), http.StatusNotFound, "no rollout group none")
	s.wantNothingStored()
}

func TestAGroupNeedsTheHighestRoleOfItsMembers(t *testing.T) {
	s := newAPISite(t, "api", "web")
	members := "members: [" + member("Deployment", "api", "v2") + `, {name: web, target: {kind: Deployment, name: web},
		patch: {spec: {containers: [{name: app, env: [{name: KEY, value: hunter2}]}]}}}]`
	rig.WantRefused(t, s.post(s.operator, "rolloutgroups", members), http.StatusForbidden, "members[1] (web)", "admin")
	s.create(s.admin, members, apiFirst)
	s.waitFor("release", store.PhasePaused)
	for _, reply := range []rig.Reply{
		s.post(s.operator, "rolloutgroups/release/resume"),
		s.post(s.operator, "rolloutgroups/release/promote"),
		s.post(s.operator, "rolloutgroups/release/undo"),
		s.send(s.operator, http.MethodPut, "rolloutgroups/release/batches", apiFirst),
		s.send(s.operator, http.MethodDelete, "rolloutgroups/release"),
	} {
		rig.WantRefused(t, reply, http.StatusForbidden, "member web", "admin")
	}
	s.post(s.operator, "rolloutgroups/release/pause").Want(t, http.StatusOK)
	aborted := s.post(s.operator, "rolloutgroups/release/abort")
	s.wantEqual(s.viewIn(aborted, http.StatusOK).Members[1].HasPatch, true)
	s.wantEqual(strings.Contains(aborted.String(), "hunter2"), false)
}

func TestOnlyAnAdminStopsAGroupWithASidecarSet(t *testing.T) {
	s := newAPISite(t, "api")
	s.send(s.admin, http.MethodPut, "sidecarsets/agent",
		"selector: {matchLabels: {app: none}}", `containers: [{name: app, image: "agent:v1"}]`).WantPut(t)
	members := "members: [" + member("Deployment", "api", "v2") + ", " + member("SidecarSet", "agent", "v2") + "]"
	rig.WantRefused(t, s.post(s.operator, "rolloutgroups", members), http.StatusForbidden, "members[1] (agent)")
	s.create(s.admin, members, apiFirst)
	s.waitFor("release", store.PhasePaused)
	for _, reply := range []rig.Reply{
		s.post(s.operator, "rolloutgroups/release/abort"),
		s.post(s.operator, "rollouts/"+s.member("api").Name+"/abort"),
		s.post(s.operator, "rollouts", "target: {kind: Deployment, name: api}", "restart: true", "supersede: true"),
	} {
		rig.WantRefused(t, reply, http.StatusForbidden, "member agent", "admin")
	}
}

func TestEveryMembersRulesApplyToTheAPI(t *testing.T) {
	s := newAPISite(t, "api", "web")
	s.govern(`plan: {batches: [{replicas: 1, pause: true}], onFailure: Rollback}, ` +
		`rules: {requirePlan: true, approvers: {groups: [sre], notCreator: true}}`)
	sre := shared.As(s.TokenIn("sam", []string{"sre"}, s.namespace+"=operator"))
	refusedBy := func(reply rig.Reply, rule string) {
		t.Helper()
		rig.WantRefused(t, reply, http.StatusForbidden, `"rule":"`+rule+`"`, s.namespace+"/strict")
	}
	refusedBy(s.post(s.operator, "rolloutgroups", toV2("api", "web"), apiFirst), "requirePlan")

	created := s.create(s.operator, toV2("api", "web"), `batches: [{members: {api: 1, web: 1}, pause: true}]`)
	s.wantEqual(fmt.Sprint(created.OnFailure, " ", len(created.Rules)), "Rollback 1")
	s.waitFor("release", store.PhasePaused)
	refusedBy(s.post(s.operator, "rolloutgroups/release/resume"), "approvers")
	refusedBy(s.post(sre, "rolloutgroups/release/promote"), "requirePlan")
	refusedBy(s.send(s.admin, http.MethodDelete, "rolloutgroups/release"), "keepRecords")
	s.post(sre, "rolloutgroups/release/resume").Want(t, http.StatusOK)
	s.wantEqual(s.waitFor("release", store.PhaseSucceeded).Batches[0].Approvals[0].Actor, "sam")

	// An undo without gates would be against the rules, so it takes the group's own batches.
	undo := s.viewIn(s.post(s.operator, "rolloutgroups/release/undo", "name: back"), http.StatusCreated)
	s.wantEqual(planOf(undo), "[api:1 web:1] 2, [api:100% web:100%] 8")
	s.waitFor("back", store.PhasePaused)
	s.post(s.admin, "rolloutgroups/back/promote", "override: true", "reason: outage").Want(t, http.StatusOK)
	s.waitFor("back", store.PhaseSucceeded)
	s.awaitAudit("operation=promoteRolloutGroup", "override=", "reason=outage")

	s.send(s.admin, http.MethodDelete, "rolloutgroups/back", "override: true", "reason: tidy").Want(t, http.StatusOK)
	awaitRead(s, s.admin, "rolloutgroups", "1", func(p store.Page[struct{}]) string { return fmt.Sprint(p.Total) })
}

func TestADryRunOfAGroupMeetsAdmissionPolicies(t *testing.T) {
	s := newAPISite(t, "api", "web")
	s.Deny(t, s.namespace, "apps", "deployments",
		`object.spec.template.spec.containers.exists(c, c.image == 'web:v2')`, "that image is not signed")
	rig.Eventually(t, "the webhook", func() error {
		reply := s.post(s.admin, "rolloutgroups?dryRun=true", toV2("api", "web"))
		if reply.Status != http.StatusForbidden || !strings.Contains(reply.String(), "not signed") {
			return fmt.Errorf("got %.300s", reply)
		}
		return nil
	})
}
