package placements

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheCommandLine(t *testing.T) {
	s := newSite(t)
	binary, err := rig.Binary()
	rig.Must(t, err)
	run := func(stdin, line string, words ...string) {
		t.Helper()
		cmd := exec.Command(binary, strings.Fields(line)...)
		cmd.Env, cmd.Stdin = []string{
			"TIDEGATE_URL=" + server.URL,
			"TIDEGATE_TOKEN=" + s.Token("ci", "*=admin"),
			"TIDEGATE_NAMESPACE=" + s.namespace,
		}, strings.NewReader(stdin)
		output, _ := cmd.CombinedOutput()
		rig.WantWords(t, string(output), words...)
	}
	name := s.cluster(0)
	run("", "cluster register "+name, "needs --member-kubeconfig")
	register := "cluster register " + name + " --label a=1,b=2 --allow-namespace " + s.namespace +
		" --member-kubeconfig " + members[0].Sandbox.Kubeconfig()
	run("", register, "a=1,b=2")
	run("", "cluster register "+name+" --label a-,c=3", " b=2,c=3", s.namespace+" ")
	run(spec(v1), "placement apply web -f -", "0/0")
	s.await("Available")
	s.awaitReachable(store.ConditionTrue) // It is Unknown until the new labels have been observed.
	run("", "cluster status "+name, "True", "v1.")
	run("", "placement bindings web", name, "Bound", "Available")
	run("", "rollout start placement/web --image app=web:v2 --watch", "Every cluster of Placement web")
	s.await("Available")
	run("", "placement list", "1/1")
	run("", "cluster unregister "+name, "These stay", "Deployment")
}

func TestTheManualsExampleLands(t *testing.T) {
	s := newSite(t, 0)
	s.register(1, "region", "eu")
	manual, err := os.ReadFile("../../docs/placements.md")
	rig.Must(t, err)
	_, example, _ := strings.Cut(string(manual), "\nspec:\n")
	example, _, _ = strings.Cut(example, "```")
	s.land(example)
	s.wantSizes(2, 5)
}

func TestStreamsAndReadsWithAndWithoutTheCache(t *testing.T) {
	s := newSite(t, 0, 1)
	uncached, err := s.Serve("--roles=api", "--redis=")
	rig.Must(t, err)
	defer uncached.Kill()
	callers := []*rig.Client{s.api, uncached.As(s.Token("ci", "*=admin"))}
	var streams, sockets []*rig.Stream
	for _, caller := range callers {
		streams = append(streams, caller.Follow(t, "/api/v1/namespaces/"+s.namespace+"/events?name=web&kind=Binding"))
		sockets = append(sockets,
			caller.Subscribe(t, `subscription {placementChanged(namespace: "`+s.namespace+`") {reason clusters}}`))
	}
	s.land(spec(v1))
	for i := range callers {
		streams[i].Until("Binding", s.cluster(1), `"reason":"Available","message"`)
		sockets[i].Until(`"Available"`, `"clusters":2`)
	}
	paths := []string{
		s.path,
		s.path + "/bindings?limit=1",
		"/api/v1/namespaces/" + s.namespace + "/bindings",
		"/api/v1/clusters/" + s.cluster(0),
	}
	for _, path := range paths {
		cached, live := callers[0].Do(http.MethodGet, path, nil), callers[1].Do(http.MethodGet, path, nil)
		if cached.Status != http.StatusOK || cached.String() != live.String() {
			t.Errorf("from the cache:\n%s\nfrom Kubernetes:\n%s", cached, live)
		}
	}
	bindingsQuery := `{placement(namespace: "` + s.namespace +
		`", name: "web") {bindings {nodes {cluster state conditions {type status}}}}}`
	rig.WantWords(t, s.api.GraphQL(bindingsQuery, nil).String(), s.cluster(1), `"Bound"`,
		`{"type":"Overridden","status":"True"}`)
	s.unregister(1)
	for _, stream := range streams {
		stream.Until("Deleted", `"kind":"Binding"`, `"cluster":"`+s.cluster(1))
	}
}
