package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func replica(t *testing.T, flags ...string) *rig.Server {
	own, err := rig.Shared().Serve(append(flags, "--roles=api")...)
	rig.Must(t, err)
	t.Cleanup(own.Kill)
	return own
}

func TestInputPastEachLimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	own := replica(t)
	api, path := own.As(rig.Shared().Token("anyone", "a=admin")), rig.RolloutsPath("a")
	fragments, laughs := "{rollouts {nodes {...f0}}} fragment f30 on Rollout {name}", "a0: &a0 [lol]\n"
	for i := range 30 {
		fragments += fmt.Sprintf(" fragment f%d on Rollout {...f%d ...f%[2]d}", i, i+1)
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	aliases := func(n int) (text string) {
		for i := range n {
			text += fmt.Sprintf(" a%d: viewer {...v}", i)
		}
		return "{" + text + "} fragment v on Viewer {subject}"
	}
	for text, want := range map[string]string{
		`{rollouts(first: 500) {nodes {pods {totalCount}}}}`:                                           "250 reads",
		`{rollouts(first: 200) {nodes {pods(first: 500) {nodes {name ready node}}}}}`:                  "200000 fields",
		`{__type(name: "Query") {` + strings.Repeat("ofType {", 20) + "name" + strings.Repeat("}", 22): "15 levels",
		fragments: "200000 fields",
		`{workloads {edges {node {liveRollout {id} pool {id} canRollOut}}}}`: "250 reads",
		aliases(251):    "250 reads",
		aliases(10_000): "64 KiB",
		"{viewer {" + strings.Repeat("a: subject a: expiresAt ", 2400) + "}}": "over",
		"{viewer {" + strings.Repeat("a: subject a: expiresAt ", 50) + "}}":   "conflict",
		"{viewer {" + strings.Repeat("subject ", 101) + "}}":                  "100 times",
		"{" + strings.Repeat("a", 65) + ": viewer {subject}}":                 "64 characters",
		"{viewer(a: [" + strings.Repeat("1 ", 20_000) + "])}":                 "15000 tokens",
		strings.Repeat("{a", 20_000):                                          "depth",
		"{__schema {types {" + strings.Repeat("fields {...f} ", 90) + "}}} fragment f on __Field {" +
			strings.Repeat("name ", 90) + "}": "200000 fields",
	} {
		wantRefusal(t, api.GraphQL(text, nil), "INVALID", want)
	}
	const threeReads = `subscription {rolloutChanged {a: pods {totalCount} b: pods {totalCount} c: pods {totalCount}}}`
	api.Subscribe(t, threeReads).Until("INVALID", "3 reads")
	hugeBodies := []string{
		laughs,
		"a: &a " + strings.Repeat("x", 500_000) + "\nb: [" + strings.Repeat("*a,", 2000) + "]",
		strings.Repeat(" ", 2<<20),
	}
	for _, body := range hugeBodies {
		wantRefusal(t, api.Do(http.MethodPost, path, body, "Content-Type", "application/yaml"), "TOO_LARGE", "1 MiB")
	}
	for _, kind := range []string{"application/json", "application/yaml"} {
		wantRefusal(t, api.Do(http.MethodPost, path, strings.Repeat("[", 500_000), "Content-Type", kind), "INVALID",
			"depth")
	}
	api.Do(http.MethodGet, path, nil, "X-Large", strings.Repeat("a", 100_000)).
		Want(t, http.StatusRequestHeaderFieldsTooLarge)
	if peak := own.PeakMiB(t); peak > 150 {
		t.Errorf("the server took %.0f MiB", peak)
	}
}

func TestRateAndStreamsAreLimitedForEachSubject(t *testing.T) {
	t.Parallel()
	own := replica(t, "--rate-limit=0.001")
	busy, calm := own.As(rig.Shared().Token("busy", "a=viewer")), own.As(rig.Shared().Token("calm", "a=viewer"))
	busy.Do(http.MethodGet, "/api/v1/viewer", nil).Want(t, http.StatusOK)
	reply := busy.Do(http.MethodGet, "/api/v1/viewer", nil)
	wantRefusal(t, reply, "RATE_LIMITED", "0.001 requests a second")
	if reply.Status != http.StatusTooManyRequests || reply.Header.Get("Retry-After") == "" {
		t.Errorf("got %s with %v", reply, reply.Header)
	}
	wantRefusal(t, busy.GraphQL(`{viewer {subject}}`, nil), "RATE_LIMITED")
	// The socket itself takes the other subject's one request.
	calm.Subscribe(t, `{viewer {subject}}`).Until("next", "RATE_LIMITED")

	own = replica(t, "--max-streams=2")
	busy, calm = own.As(rig.Shared().Token("busy", "a=viewer")), own.As(rig.Shared().Token("calm", "a=viewer"))
	first, _ := busy.Follow(t, "/api/v1/events"), busy.Follow(t, "/api/v1/events")
	_, reply = busy.Events(t, "/api/v1/events")
	wantRefusal(t, reply, "RATE_LIMITED", "2 open streams")
	busy.Subscribe(t, `subscription {rolloutChanged {name}}`).Until("closed", "2 open streams")
	calm.Follow(t, "/api/v1/events").Until("Synced")
	first.Close()
	rig.Eventually(t, "a free stream", func() error {
		if stream, reply := busy.Events(t, "/api/v1/events"); stream == nil {
			return fmt.Errorf("got %s", reply)
		}
		return nil
	})
}

func TestNestedFieldsShareTheirCallsToKubernetes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const user, rollouts = "nested", 30
	for i := range rollouts {
		name := fmt.Sprint("web-", i)
		s.Create(t, rig.Deployment(s.namespace, name, "web:v1", int32(i%2)))
	}
	for i := range rollouts {
		s.admin.Start(t, s.namespace,
			fmt.Sprintf(`{name: web-%d, target: {kind: Deployment, name: web-%[1]d}, images: {app: "web:v1"}}`, i))
	}
	kubeconfig, err := s.Sandbox.KubeconfigFor(user)
	rig.Must(t, err)
	api := replica(t, "--redis=", "--kubeconfig", kubeconfig).As(s.Token("ada", s.namespace+"=viewer"))
	var data struct {
		Rollouts struct {
			Nodes []struct {
				Name string
				Pods struct{ Nodes []store.Pod }
			}
		}
	}
	query(t, api, `{rollouts(first: 1) {nodes {pods {totalCount}}}}`, nil, &data)
	begin := time.Now()
	query(t, api, `{rollouts {nodes {name pods {nodes {name}}}}}`, nil, &data)
	api.Do(http.MethodGet, s.path+"/marker", nil)
	pods := 0
	for _, r := range data.Rollouts.Nodes {
		for _, pod := range r.Pods.Nodes {
			pods++
			if !strings.HasPrefix(pod.Name, r.Name+"-") {
				t.Errorf("%s lists %s", r.Name, pod.Name)
			}
		}
	}
	rig.Eventually(t, "the audit log", func() error {
		calls := slices.DeleteFunc(s.Requests(user), func(e rig.AuditEntry) bool { return e.At.Before(begin) })
		if !slices.ContainsFunc(calls, func(e rig.AuditEntry) bool { return e.Name == "marker" }) {
			return fmt.Errorf("it lacks the marker")
		}
		if len(calls) >= rollouts || pods == 0 {
			t.Errorf("%d pods of %d rollouts took %d calls", pods, rollouts, len(calls))
		}
		return nil
	})
}
