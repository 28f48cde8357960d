package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	oneGate = `batches: [{replicas: 1, pause: true}]`
	withEnv = `patch: {spec: {containers: [{name: app, env: [{name: KEY, value: hunter2}]}]}}`
	envPath = "spec.template.spec.containers[app].env[KEY].value"
)

// ofWeb returns a rollout of the Deployment web, with more fields in YAML's flow style.
func ofWeb(fields ...string) string {
	return "{target: {kind: Deployment, name: web}, " + strings.Join(fields, ", ") + "}"
}

// post sends YAML to a path below the site's rollouts.
func (s *site) post(role, path, body string) rig.Reply {
	return s.as(role).Do(http.MethodPost, s.path+path, body, "Content-Type", yamlType)
}

// revisions lists those of the workload web. The query may be empty.
func (s *site) revisions(query string) (page store.Page[store.Revision]) {
	s.t.Helper()
	reply := s.as("viewer").Do(http.MethodGet, s.at("workloads/web/revisions?"+query), nil)
	reply.Want(s.t, http.StatusOK)
	reply.Decode(s.t, &page)
	return page
}

// awaitRevisions waits until web's revisions are as given, in any order: each one's image, pods, rollout and
// whether it is stable.
func (s *site) awaitRevisions(kind string, want ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "the revisions", func() error {
		var got []string
		for _, r := range s.revisions("kind=" + kind).Items {
			text := fmt.Sprintf("%s %d/%d by %q", r.Images["app"], r.ReadyReplicas, r.Replicas, r.Rollout)
			if r.Stable {
				text += " stable"
			}
			got = append(got, text)
		}
		// A supersede passes through the stable template, which gives that a new number.
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("they are %q, not %q", got, want)
		}
		return nil
	})
}

func TestASupersedeNeedsTheRightToAbortTheLiveRollout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	patched := s.admin.Start(t, s.namespace, ofWeb("name: patched", withEnv, oneGate))
	stable := patched.AwaitGate(0).StableRevision
	fix := ofWeb("name: fix", `images: {app: "web:v3"}`, "supersede: true", oneGate)
	wantRefusal(t, s.post("admin", "", strings.Replace(fix, "supersede: true", "supersede: false", 1)), "CONFLICT",
		"live rollout patched", "supersede")
	wantRefusal(t, s.post("operator", "", fix), "FORBIDDEN", "take over from rollout patched", "admin")

	// The change is made to the stable template, so the live rollout's env is not among the fields.
	dryRun := s.post("admin", "?dryRun=true", fix).View(t, http.StatusCreated)
	if len(dryRun.Changes) != 1 || *dryRun.Changes[0].From != "web:v1" {
		t.Errorf("the dry run changes %+v", dryRun.Changes)
	}
	rig.WantEqual(t, store.PhasePaused, patched.Get().Phase)

	second := s.admin.Start(t, s.namespace, fix)
	rig.WantEqual(t, "fix", patched.Await(store.PhaseFailed, "Superseded").SupersededBy)
	atGate := second.AwaitGate(0)
	rig.WantEqual(t, true, atGate.Supersede)
	rig.WantEqual(t, stable, atGate.StableRevision)
	for _, revision := range s.revisions("").Items {
		rig.WantEqual(t, revision.Hash == stable, revision.Stable)
	}
	rig.WantEqual(t, true, s.post("admin", "", fix).View(t, http.StatusOK).Repeated)

	var created struct{ CreateRollout store.Rollout }
	query(t, s.as("operator"), fmt.Sprintf(`mutation {createRollout(input: {namespace: %q, name: "fresh",
		target: {kind: Deployment, name: "web"}, restart: true, supersede: true}) {restart supersede source}}`,
		s.namespace), nil, &created)
	rig.WantEqual(t, store.Rollout{Restart: true, Supersede: true, Source: store.SourceAPI}, created.CreateRollout)
	s.admin.Rollout(t, s.namespace, "fresh").Await(store.PhaseSucceeded, "Completed")
	rig.WantEqual(t, "fresh", second.Await(store.PhaseFailed, "Superseded").SupersededBy)
	s.awaitRevisions("Deployment",
		`web:v1 0/0 by ""`, `web:v1 0/0 by "patched"`, `web:v3 0/0 by "fix"`, `web:v1 3/3 by "fresh" stable`)
}

func TestARolloutThatKubectlMadeIsNoEasierToSupersede(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	manifest := "apiVersion: tidegate.dev/v1alpha1\nkind: Rollout\nmetadata: {name: r}\nspec: " +
		ofWeb(withEnv, `batches: [{replicas: 1, pause: true}, {replicas: "100%"}]`)
	_, err := s.KubectlStdin(manifest, "apply", "--namespace", s.namespace, "--filename", "-")
	rig.Must(t, err)
	wantRefusal(
		t,
		s.post("operator", "", ofWeb("restart: true", "supersede: true")),
		"FORBIDDEN",
		"take over from rollout r",
	)
}

func TestAnOperatorGoesBackToAnEarlierRevisionsImages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.CreateReady(t, rig.StatefulSet(s.namespace, "web", "db:v1", 1))
	s.admin.Start(t, s.namespace, ofWeb("name: v2", `images: {app: "web:v2"}`)).Await(store.PhaseSucceeded, "Completed")
	v3 := s.admin.Start(t, s.namespace, ofWeb("name: v3", `images: {app: "web:v3"}`, withEnv, oneGate))
	v3.AwaitGate(0)
	s.awaitRevisions("Deployment", `web:v1 0/0 by ""`, `web:v2 2/2 by "v2" stable`, `web:v3 1/1 by "v3"`)
	s.awaitRevisions("StatefulSet", `db:v1 1/1 by "" stable`)
	last := s.revisions("limit=2&after=" + s.revisions("limit=2").Next)
	if last.Total != 3 || len(last.Items) != 1 || last.Items[0].Revision != 3 {
		t.Errorf("the second page is %+v", last)
	}
	overGraphQL := s.as(
		"viewer",
	).GraphQL(
		`{workloads {nodes {revisions(first: 1) {nodes {revision rollout images {image}}}}}}`,
		nil,
	)
	rig.WantWords(t, overGraphQL.String(), `{"revision":1,"rollout":null,"images":[{"image":"web:v1"}]}`, "db:v1")
	v3.Do("resume")
	v3.Await(store.PhaseSucceeded, "Completed")

	// The earlier templates lack the env, which is not an operator's to take away.
	for path, body := range map[string]string{"": ofWeb("toRevision: 1"), "/v2/undo": ""} {
		reply := s.post("operator", path, body)
		wantRefusal(t, reply, "FORBIDDEN", "imagesOnly", envPath)
		if strings.Contains(reply.String(), "hunter2") {
			t.Errorf("an operator is shown a value: %s", reply)
		}
	}
	whole := s.post("admin", "?dryRun=true", ofWeb("toRevision: 1")).View(t, http.StatusCreated)
	rig.WantEqual(
		t,
		store.FieldChange{Path: envPath, Action: store.FieldRemoved, From: new("hunter2")},
		whole.Changes[1],
	)

	wantRefusal(t, s.post("operator", "/v3/undo", ""), "FORBIDDEN", "admin")
	ofImages := s.post("operator", "/v3/undo?dryRun=true", "{imagesOnly: true}").View(t, http.StatusCreated)
	rig.WantEqual(t, 1, len(ofImages.Changes))

	back := s.as("operator").Start(t, s.namespace, ofWeb("name: back", "toRevision: 2", "imagesOnly: true", oneGate))
	if view := back.AwaitGate(0); view.Images["app"] != "web:v2" || *view.ToRevision != 2 || !view.ImagesOnly {
		t.Errorf("the rollout is %+v", view)
	}
	const hurry = "{imagesOnly: true, supersede: true}"
	undo := s.post("operator", "/v2/undo", hurry).View(t, http.StatusCreated)
	rig.WantEqual(t, undo.UID, s.post("operator", "/v2/undo", hurry).View(t, http.StatusOK).UID)
	s.admin.Rollout(t, s.namespace, undo.Name).Await(store.PhaseSucceeded, "Completed")
	rig.WantEqual(t, undo.Name, back.Await(store.PhaseFailed, "Superseded").SupersededBy)
	template, err := s.Kubectl("get", "deployment/web", "--namespace", s.namespace, "-o", "jsonpath={.spec.template}")
	rig.Must(t, err)
	rig.WantWords(t, template, "web:v1", "hunter2")

	// The whole undo is another request than the one for the images, and only an admin may steer it.
	rest := s.post("admin", "/v2/undo", "{"+oneGate+"}").View(t, http.StatusCreated)
	wantRefusal(t, s.post("operator", "/"+rest.Name+"/promote", ""), "FORBIDDEN", "admin")
}

func TestAWorkloadThatIsStuckBetweenRevisionsNamesItsStableOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.CreateReady(t, rig.StatefulSet(s.namespace, "web", "web:v1", 2))
	_, err := s.Kubectl("set", "image", "--namespace", s.namespace, "deployment/web", "statefulset/web",
		"app=web:never-ready")
	rig.Must(t, err)
	s.awaitRevisions("Deployment", `web:v1 3/3 by "" stable`, `web:never-ready 0/1 by ""`)
	s.awaitRevisions("StatefulSet", `web:v1 1/1 by "" stable`, `web:never-ready 0/1 by ""`)
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		stable := s.revisions("kind=" + kind).Items[0].Hash
		fix := s.as("operator").Start(t, s.namespace, `{target: {kind: `+kind+`, name: web}, images: {app: "web:v3"}}`)
		view := fix.Await(store.PhaseSucceeded, "Completed")
		rig.WantEqual(t, stable, view.StableRevision)
		rig.WantEqual(t, "web:v1", view.PreviousImages["app"])
	}
}

func TestChangesThatDoNotFitAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const images = `images: {app: "web:v2"}`
	const ofSet = "{target: {kind: SidecarSet, name: r}, "
	for body, want := range map[string]string{
		ofWeb("restart: false"):                 "or else restart or toRevision",
		ofWeb("restart: true", images):          "restart: Forbidden",
		ofWeb("restart: true", "toRevision: 1"): "restart: Forbidden",
		ofWeb("restart: always"):                "restart",
		ofWeb("imagesOnly: true", images):       "imagesOnly: Forbidden",
		ofWeb("toRevision: 0", images):          "toRevision: Invalid value",
		ofWeb("toRevision: -1"):                 "toRevision: Invalid value",
		ofWeb("toRevision: 7"):                  "toRevision",
		ofWeb("retryOf: r"):                     "retryOf: there is no such field",
		ofWeb("templateChange: abc"):            "templateChange: there is no such field",
		ofSet + "restart: true}":                "only for a Deployment, StatefulSet",
		ofSet + images + ", supersede: true}":   "only for a Deployment, StatefulSet",
	} {
		wantRefusal(t, s.post("admin", "", body), "INVALID", want)
	}
	s.wantNothingStored()
	s.addSidecars()
	ofSidecars := s.admin.Start(t, s.namespace, ofSet+`name: agent, images: {agent: "agent:v2"}}`)
	ofSidecars.Await(store.PhaseSucceeded, "Completed")
	wantRefusal(t, s.post("operator", "/agent/undo", "{imagesOnly: true}"), "FORBIDDEN", "admin")

	revisions := func(path string) rig.Reply { return s.admin.Do(http.MethodGet, s.at("workloads/"+path), nil) }
	wantRefusal(t, revisions("web/revisions?kind=StatefulSet"), "NOT_FOUND", "no StatefulSet web")
	wantRefusal(t, revisions("web/revisions?kind=Placement"), "INVALID", "kind")
	wantRefusal(t, revisions("web/revisions?after=x"), "INVALID", "cursor")
}

func TestTheCLIRestartsSupersedesAndGoesBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	policy := save(t, "policy.yaml", []byte(rig.PolicyManifest("gated", "{selector: {}, plan: {"+oneGate+"}}")))
	s.cli(0, "nothing was stored", "policy apply --dry-run -f "+policy)
	s.cli(1, "NOT_FOUND", "policy status gated")
	s.cli(0, "1:pause,100%", "policy put -f "+policy)
	s.cli(0, "gated  <all>     Allow", "policy list")

	rig.WantWords(t, s.cli(0, "policy "+s.namespace+"/gated", "rollout start deploy/web --image app=web:v2 --dry-run"),
		`changed spec.template.spec.containers[app].image: "web:v1" -> "web:v2"`)
	s.cli(0, "v2 Paused, 1/3 ready",
		"rollout start deploy/web --name v2 --image app=web:v2 --batches 1:pause,2:pause --until gate")
	s.cli(0, "v2 Paused, 2/3 ready", "rollout resume v2 --until gate")
	s.cli(5, "goes on", "rollout watch deploy/web --timeout 1s")
	s.cli(0, "v2 Succeeded", "rollout resume v2 --until gate")
	s.cli(0, "no live rollout", "rollout watch deploy/web")

	s.cli(4, "retry or abort",
		"rollout start deploy/web --name bad --image app=web:never-ready --progress-deadline 1s --until gate")
	s.cli(1, "supersede", "rollout restart deploy/web")
	s.cli(0, "It restarts the pods", "rollout restart deploy/web --name fresh --supersede")
	s.cli(0, "fresh Paused", "rollout watch deploy/web --until gate")
	s.cli(3, "superseded by fresh", "rollout watch bad")
	s.cli(0, "back Succeeded",
		"rollout start deploy/web --name back --to-revision 1 --images-only --supersede --batches 100% --watch")
	rig.WantWords(t, s.cli(0, "REVISION", "rollout revisions deploy/web"), "stable  3/3    web:v1", "back")
	s.cli(0, "web:v1 -> web:v2", "rollout undo back --images-only --dry-run")

	recreated := rig.Deployment(s.namespace, "batch", "web:v1", 0)
	recreated.Spec.Strategy.Type = "Recreate"
	s.Create(t, recreated)
	rig.Eventually(t, "the policy's status", func() error {
		if report := s.cli(
			0,
			"",
			"policy get gated",
		); !strings.Contains(
			report,
			"Unserved: Deployment "+s.namespace+"/batch",
		) {
			return fmt.Errorf("it is %s", report)
		}
		return nil
	})
	s.cli(0, "gated", "policy delete gated")

	for args, want := range map[string]string{
		"rollout status back --until later":        "gate or end",
		"rollout restart":                          "name the target",
		"rollout start deploy/web --to-revision 0": "at least 1",
		"rollout revisions placement/web":          "only a Deployment, StatefulSet",
		"rollout revisions sts/web":                "no StatefulSet web",
		"rollout watch deploy/nothing":             "no Deployment nothing",
		"pool apply -f " + policy:                  "not a StandbyPool",
	} {
		s.cli(1, want, args)
	}
}
