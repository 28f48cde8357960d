package api

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/provider"
	"tidegate.dev/tidegate/test/internal/rig"
)

const rolloutsChanged = `subscription {rolloutChanged(namespace: %q) {phase}}`

func viewerAt(at *rig.Server, token string) rig.Reply {
	return at.As(token).Do(http.MethodGet, "/api/v1/viewer", nil)
}

func awaitViewer(t *testing.T, at *rig.Server, token, words string) {
	t.Helper()
	rig.Eventually(t, words, func() error {
		if reply := viewerAt(at, token); !strings.Contains(reply.String(), words) {
			return fmt.Errorf("got %s", reply)
		}
		return nil
	})
}

func awaitLog(t *testing.T, at *rig.Server, words string) {
	t.Helper()
	rig.Eventually(t, words, func() error {
		if !strings.Contains(at.Log(), words) {
			return fmt.Errorf("the log has only:\n%s", at.Log())
		}
		return nil
	})
}

// manualsConfig returns the example of docs/tokens.md, with its three issuers on loopback.
func manualsConfig(t *testing.T, github, gitlab, corp *provider.Provider) string {
	manual, err := os.ReadFile("../../docs/tokens.md")
	rig.Must(t, err)
	example := regexp.MustCompile("(?s)```yaml\n(reservedNamespaces:.*?)```").FindStringSubmatch(string(manual))
	if example == nil {
		t.Fatal("docs/tokens.md has no example of the config")
	}
	return strings.NewReplacer(
		"https://token.actions.githubusercontent.com", github.URL,
		"https://gitlab.com", gitlab.URL,
		"https://login.example.com/realms/acme", corp.URL,
		"https://tidegate.example.com", provider.ClientID,
	).Replace(example[1])
}

// actionsToken has the claims of a job of GitHub Actions that a push to main has started.
func actionsToken(github *provider.Provider, ownerID, repository string) string {
	owner, _, _ := strings.Cut(repository, "/")
	return github.JWT("repo:"+repository+":ref:refs/heads/main", provider.Claims{
		"repository":          repository,
		"repository_owner":    owner,
		"repository_owner_id": ownerID,
		"ref":                 "refs/heads/main",
		"event_name":          "push",
		// The config trusts this issuer for neither.
		"grants": map[string]string{"*": "admin"},
		"groups": []string{"sre"},
	})
}

func TestACISystemsTokenStartsARolloutOnlyInItsRepositorysNamespace(t *testing.T) {
	t.Parallel()
	own, other := newSite(t), newSite(t)
	github, gitlab, corp := provider.Start(t), provider.Start(t), provider.Start(t)
	config := save(t, "issuers.yaml", []byte(manualsConfig(t, github, gitlab, corp)))
	api := replica(t, "--oidc-config", config, "--jwt-secret-file=")
	wantRefusal(t, viewerAt(api, own.Token("ci", "*=admin")), "UNAUTHENTICATED", "not signed")

	job := actionsToken(github, "65", "acme/"+own.namespace)
	wantRefusal(t, api.As(job).Do(http.MethodPost, other.path, gated), "FORBIDDEN", other.namespace)
	mutation := `mutation {createRollout(input: {namespace: %q, target: {kind: Deployment, name: "web"}, ` +
		`restart: true, batches: [{replicas: 1}]}) {name}}`
	wantRefusal(t, api.As(job).GraphQL(fmt.Sprintf(mutation, other.namespace), nil), "FORBIDDEN", other.namespace)
	for _, stranger := range []struct{ ownerID, repository, words string }{
		{"66", "mallory/" + own.namespace, "repository_owner_id"},
		{"66", "acme/" + own.namespace, "repository_owner_id"},
		{"65", "acme/*", "no rule"},
		{"65", "acme/kube-system", "no rule"},
		{"65", "acme/" + rig.System, "no rule"},
		{"65", "acme/platform-db", "no rule"},
	} {
		token := actionsToken(github, stranger.ownerID, stranger.repository)
		wantRefusal(t, api.As(token).Do(http.MethodPost, own.path, gated), "UNAUTHENTICATED", stranger.words)
	}
	// Another issuer's token gains nothing by these claims.
	borrowed := actionsToken(gitlab, "65", "acme/"+own.namespace)
	wantRefusal(t, api.As(borrowed).Do(http.MethodPost, own.path, gated), "UNAUTHENTICATED", "issuer gitlab")
	if stored := append(own.stored(), other.stored()...); len(stored) > 0 {
		t.Fatalf("refused requests have stored %v", stored)
	}

	start := own.shell(`tidegate rollout start deployment/web --name r --image app=web:v2 --batches 100% --watch`)
	start.Env = append(start.Env, "TIDEGATE_URL="+api.URL, "JOB="+job, `TIDEGATE_TOKEN_COMMAND=echo "$JOB"`)
	if output, err := start.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	view := own.admin.Rollout(t, own.namespace, "r").Await(store.PhaseSucceeded, "Completed")
	if want := "github:repo:acme/" + own.namespace + ":ref:refs/heads/main"; view.History[0].Actor != want {
		t.Errorf("the history is %+v, and must begin with %s", view.History, want)
	}

	pipeline := gitlab.JWT("project_path:acme/"+other.namespace+":ref_type:branch:ref:main", provider.Claims{
		"namespace_id": "72", "project_path": "acme/" + other.namespace, "ref_protected": "true",
	})
	wantRefusal(t, api.As(pipeline).Do(http.MethodPost, own.path, gated), "FORBIDDEN")
	api.As(pipeline).Do(http.MethodPost, other.path, gated).Want(t, http.StatusCreated)

	roles := provider.Claims{"roles": []string{"team-shop"}}
	person := corp.JWT("1", provider.Claims{"email": "ada@example.com", "realm_access": roles})
	rig.WantWords(t, viewerAt(api, person).String(), `"subject":"corp:ada@example.com"`,
		`"groups":["corp:team-shop"]`,
		`[{"namespace":"shop","role":"operator"},{"namespace":"shop-staging","role":"admin"}]`)
}

func TestTheConfigChangesWithoutARestart(t *testing.T) {
	t.Parallel()
	r, first, second := rig.Shared(), provider.Start(t), provider.Start(t)
	namespace := r.Namespace(t)
	entry := func(name string, issuer *provider.Provider, role string) string {
		const format = "- {name: %s, url: %q, audiences: [tidegate], rules: [{when: {sub: ada}, grants: {%s: %s}}]}\n"
		return fmt.Sprintf(format, name, issuer.URL, namespace, role)
	}
	config := save(t, "issuers.yaml", []byte("issuers:\n"+entry("a", first, "admin")))
	api := replica(t, "--oidc-config", config)
	ofFirst, ofSecond := first.JWT("ada", nil), second.JWT("ada", nil)
	rig.WantWords(t, viewerAt(api, ofFirst).String(), `"subject":"a:ada"`, `"admin"`)
	wantRefusal(t, viewerAt(api, ofSecond), "UNAUTHENTICATED", second.URL)
	wantRefusal(t, viewerAt(api, r.Token("a:ada", "a=viewer")), "UNAUTHENTICATED", `begins with "a:"`)
	events := api.As(ofFirst).Follow(t, "/api/v1/namespaces/"+namespace+"/events")

	rig.ReplaceFile(t, config, "issuers:\n"+entry("a", first, "owner"))
	awaitLog(t, api, "is not a role")
	rig.WantWords(t, viewerAt(api, ofFirst).String(), `"admin"`)
	_, err := r.Serve("--roles=api", "--oidc-config", config)
	rig.WantWords(t, fmt.Sprint(err), "did not start", `issuers[0]: rules[0]: "owner" in grants is not a role`)

	rig.ReplaceFile(t, config, "issuers:\n"+entry("a", first, "viewer")+entry("b", second, "viewer"))
	events.Until("Error", "UNAUTHENTICATED", "rights have changed")
	rig.WantWords(t, viewerAt(api, ofFirst).String(), `"viewer"`)
	awaitViewer(t, api, ofSecond, `"subject":"b:ada"`)
}

func TestOnlyTrustedGroupsApprove(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	github, corp, flagged := provider.Start(t), provider.Start(t), provider.Start(t)
	config := save(t, "issuers.yaml", []byte(manualsConfig(t, github, provider.Start(t), corp)))
	api := replica(t, "--oidc-config", config, "--oidc-issuer", flagged.URL)
	s.ApplyPolicy(t, s.namespace, "guarded", `{selector: {}, plan: {batches: [{replicas: 1, pause: true}]}, `+
		`rules: {approvers: {groups: [sre, "corp:on-call"], count: 3}}}`)
	r := s.admin.Start(t, s.namespace, gated)
	r.AwaitGate(0)
	approve := func(token string) rig.Reply { return api.As(token).Rollout(t, s.namespace, "r").Try("resume") }
	ofCorp := func(role string) string {
		return corp.JWT("1", provider.Claims{"email": "ada", "realm_access": provider.Claims{"roles": role}})
	}
	ofFlags := func(group string) string {
		return flagged.JWT("bob", provider.Claims{"groups": group, "grants": map[string]string{"*": "operator"}})
	}

	job := actionsToken(github, "65", "acme/"+s.namespace)
	for _, token := range []string{job, ofCorp("sre"), ofFlags("corp:on-call")} {
		wantRefusal(t, approve(token), "FORBIDDEN", "approvers")
	}
	own := s.stdout(s.tokenCommand("ada") + " --group sre")
	for _, token := range []string{ofCorp("on-call"), ofFlags("sre"), own} {
		approve(token).Want(t, http.StatusOK)
	}
	r.Await(store.PhaseSucceeded, "Completed")
}
