package signals

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// withCheck returns the batches of a rollout whose first has one check, which fails at the first failed run.
func withCheck(check string) string {
	return "batches: [{replicas: 1, checks: [{name: c, intervalSeconds: 1, failureThreshold: 1, timeoutSeconds: 60, " +
		check + "}]}]"
}

func withQuery(query string) string {
	return withCheck(fmt.Sprintf("prometheus: {query: %q, max: 0}", query))
}

func newWatchedTeam(t *testing.T) *team {
	return newTeam(t)
}

func TestOneCheckOfAPolicyJudgesOnlyTheNewPodsOfEachWorkload(t *testing.T) {
	t.Parallel()
	teams := []*team{newWatchedTeam(t), newWatchedTeam(t)}
	// The second check passes only if the stable pods do have errors.
	platformPolicy(t, `selector: {}, plan: {onFailure: Rollback, batches: [{replicas: 1, checks: [
		{name: canary, intervalSeconds: 1, failureThreshold: 1, timeoutSeconds: 60, prometheus: {max: 0,
		  query: 'sum(errors{namespace="{{namespace}}", pod=~"{{target}}-.+", revision="{{newRevision}}"})'}},
		{name: stable, intervalSeconds: 1, failureThreshold: 1, timeoutSeconds: 60, prometheus: {min: 1,
		  query: "sum(errors{namespace='{{namespace}}', pod=~`+"`{{target}}-.+`"+`,
		    revision='{{stableRevision}}'})"}}]}]}`,
		teams...)
	workloads := map[string]string{"web.eu": "Deployment", "db": "StatefulSet"}
	each := func(do func(s *team, name, kind string)) {
		for _, s := range teams {
			for name, kind := range workloads {
				do(s, name, kind)
			}
		}
	}
	rollout := func(s *team, name string) *rig.Rollout { return s.as("ci").Rollout(t, s.namespace, name) }

	each(func(s *team, name, kind string) {
		s.create(kind, name, "web:v1-errors", 2)
		s.start("bad-"+strings.ToLower(kind), kind, name, "web:v2-errors", "")
	})
	each(func(s *team, name, kind string) {
		view := rollout(s, "bad-"+strings.ToLower(kind)).Await(store.PhaseRolledBack, "CheckFailed")
		rig.WantWords(t, view.Message, "Check canary", "1 is above max 0")
		s.start("healthy-"+strings.ToLower(kind), kind, name, "web:v3", "")
	})
	each(func(s *team, _, kind string) {
		view := rollout(s, "healthy-"+strings.ToLower(kind)).Await(store.PhaseSucceeded, "Completed")
		checks := view.Batches[0].Checks
		if len(checks) != 2 || checks[0].Verdict != store.VerdictPassed || checks[1].Verdict != store.VerdictPassed {
			t.Errorf("the checks of the %s are %+v", kind, checks)
		}
	})
}

func TestAnHTTPCheckGetsTheValuesInItsURL(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	s.create("Deployment", "web", "web:v1", 1)
	stable := s.Pods(t, s.namespace)[0].Labels["pod-template-hash"]
	url := hooks.URL + "/checks/{{namespace}}/{{target}}/{{rollout}}?from={{stableRevision}}&to={{newRevision}}"
	s.start("r", "Deployment", "web", "web:v2", withCheck(fmt.Sprintf("http: {url: %q}", url))).
		Await(store.PhaseSucceeded, "Completed")

	next := s.kubectl("get replicasets -o jsonpath={.items[?(@.spec.replicas==1)].metadata.labels.pod-template-hash}")
	got := hooks.at("/checks/" + s.namespace + "/web/r").all()
	if len(got) == 0 || got[0].query != "from="+stable+"&to="+next {
		t.Errorf("from %s to %s, there came %+v", stable, next, got)
	}
}

func TestAMisusedVariableIsRefusedAndOtherBracesAreNot(t *testing.T) {
	t.Parallel()
	s := newWatchedTeam(t)
	s.create("Deployment", "web", "web:v1", 1)
	post := func(kind, query string) rig.Reply {
		body := fmt.Sprintf(`{target: {kind: %s, name: web}, images: {app: "a:2"}, %s}`, kind, withQuery(query))
		return s.as("ci").Do(http.MethodPost, rig.RolloutsPath(s.namespace), body, "Content-Type", "application/yaml")
	}
	rig.WantRefused(t, post("Deployment", `errors{revision="{{newRevison}}"}`), http.StatusUnprocessableEntity,
		"batches[0].checks[0].prometheus.query", "{{newRevison}} is no variable")
	rig.WantRefused(t, post("StatefulSet", `{{target}}_errors`), http.StatusUnprocessableEntity,
		"{{target}} must stand inside quotes")
	rig.WantRefused(t, post("SidecarSet", `errors{revision="{{newRevision}}"}`), http.StatusUnprocessableEntity,
		"a SidecarSet has no {{newRevision}}")

	view := s.start("braces", "Deployment", "web", "web:v2",
		withQuery(`label_replace(vector(0), "legend", "{{pod}}", "", "")`)).Await(store.PhaseSucceeded, "Completed")
	rig.WantWords(t, view.Batches[0].Checks[0].Message, `legend="{{pod}}"`, "{{pod}} is no variable")

	// kubectl can store what the API refuses. With the name left in, this query would pass.
	query := withQuery(`sum(errors{namespace="{{namespace}}", revision="{{canary}}"}) or vector(0)`)
	_, err := s.KubectlStdin("---\n{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: stored}, "+
		`spec: {target: {kind: Deployment, name: web}, images: {app: "web:v3"}, `+
		query[:len(query)-1]+", {replicas: 100%}]}}", "create", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	view = s.as("ci").Rollout(t, s.namespace, "stored").Await(store.PhasePaused, "CheckFailed")
	rig.WantWords(t, view.Message, "{{canary}} is no variable")
}

func TestTheTenantFollowsFromTheNamespace(t *testing.T) {
	t.Parallel()
	anyTeam := newWatchedTeam(t)
	till := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "till"}}
	rig.Must(t, client.IgnoreAlreadyExists(anyTeam.Kube.Create(t.Context(), till)))
	name := anyTeam.namespace // No earlier run of this test has used it.
	for s, want := range map[*team]string{
		anyTeam:                   "team-" + anyTeam.namespace,
		{rig.Shared(), t, "till"}: "retail",
	} {
		s.create("Deployment", name, "web:v1", 1)
		query := "vector(0) # " + s.namespace
		s.start(name, "Deployment", name, "web:v2", withQuery(query)).Await(store.PhaseSucceeded, "Completed")
		if got, _ := metrics.tenants.Load(query); got != want {
			t.Errorf("the tenant of %s is %v", s.namespace, got)
		}
	}
}

func TestTheTokenGoesNowhereElse(t *testing.T) {
	t.Parallel()
	s := newWatchedTeam(t)
	for name, c := range map[string]struct{ query, want string }{
		"redirect": {"redirect", "does not answer as Prometheus does"},
		"error":    {"echo_in_error", "execution: Bearer [token]"},
		"result":   {"echo_in_result", `{caller="Bearer [token]"}, but the result may be partial: Bearer [token]`},
	} {
		s.create("Deployment", name, "web:v1", 1)
		view := s.start(name, "Deployment", name, "web:v2", withQuery(c.query)).
			Until("a run", func(view *store.Rollout) bool { return view.Batches[0].Checks[0].Message != "" })
		rig.WantWords(t, view.Batches[0].Checks[0].Message, c.want)
	}
	wantNone(t, s.kubectl("get rollouts,events -o yaml")+server.Log(), "hunter2")
	s.kubectl("delete rollout result --wait=false")
	if strays := hooks.at("/elsewhere").all(); len(strays) > 0 {
		t.Errorf("a redirect was followed: %+v", strays)
	}
}

// No other test may run meanwhile, since for a while the server has no good token.
func TestARotatedTokenNeedsNoRestart(t *testing.T) {
	s := newWatchedTeam(t)
	s.create("Deployment", "web", "web:v1", 1)
	mounted, err := filepath.Glob(filepath.Join(s.Sandbox.Dir(), "volume-*", "token"))
	if err != nil || len(mounted) != 1 {
		t.Fatalf("the token is in %v: %v", mounted, err)
	}
	next := s.namespace + "-hunter2"
	metrics.token.Store(next)

	rollout := s.start("r", "Deployment", "web", "web:v2", withQuery("vector(0)"))
	message := rollout.Await(store.PhasePaused, "CheckFailed").Message
	rig.WantWords(t, message, "401")
	wantNone(t, message, "hunter2")

	rig.ReplaceFile(t, mounted[0], next)
	rollout.Do("retry")
	rollout.Await(store.PhaseSucceeded, "Completed")
}
