package operations

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/test/internal/rig"
)

func leaderOf(t *testing.T, controllers ...*rig.Server) (leader *rig.Server) {
	t.Helper()
	rig.Eventually(t, "a leader", func() error {
		i := slices.IndexFunc(controllers, func(c *rig.Server) bool {
			return strings.Contains(c.Metrics(), "\ntidegate_leader 1")
		})
		if i < 0 {
			return errors.New("there is none")
		}
		leader = controllers[i]
		return nil
	})
	return leader
}

// awaitStale returns once the read is answered, and says in its body and in a header that it may be stale.
func awaitStale(t *testing.T, api *rig.Client, path, words string) {
	t.Helper()
	rig.Eventually(t, "a stale "+path, func() error {
		reply := api.Do(http.MethodGet, path, nil)
		since := reply.Header.Get("Tidegate-Stale-Since")
		if reply.Status != http.StatusOK || !strings.Contains(reply.String(), `"staleSince":"`+since+`"`) {
			return errors.New(reply.String())
		}
		rig.WantWords(t, reply.String(), words)
		return nil
	})
}

func TestEveryPartFailsUnderLoad(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	rig.Must(t, r.Install("controller.leaderLease=6s"))
	replicas := []*rig.Server{run(t, r, "api"), run(t, r, "api")}
	controllers := []*rig.Server{run(t, r, "controller"), run(t, r, "controller")}
	token, namespace := r.Token("ci", "*=admin"), r.Namespace(t)
	apis := []*rig.Client{replicas[0].As(token), replicas[1].As(token)}
	waiting := start(t, r, apis[0], namespace, "web", "web:v2")
	waiting.AwaitGate(0)
	load, finish := startLoad(t, r, apis...)
	load.goesOn("the start")

	leader := leaderOf(t, controllers...)
	leader.Kill()
	load.goesOn("the leader's death")
	rig.Must(t, leader.Start())

	replicas[0].Kill()
	load.goesOn("a replica's death")
	load.lives[0].Add(1)
	rig.Must(t, replicas[0].Start())

	rig.Must(t, r.Sandbox.Redis().Kill())
	replicas[1].AwaitMetrics(t, "tidegate_cache_up 0")
	load.goesOn("Redis' death")
	rig.Must(t, r.Sandbox.Redis().Restart(t.Context()))
	for _, replica := range replicas {
		replica.AwaitMetrics(t, "tidegate_cache_trusted 1")
	}

	leader = leaderOf(t, controllers...)
	terms := strings.Count(leader.Log(), "starts afresh")
	load.replyLost.Store(true)
	rig.Must(t, r.Sandbox.APIServer().Kill())
	rig.Eventually(t, "the end of the lease", func() error {
		if strings.Count(leader.Log(), "starts afresh") == terms {
			return errors.New("the leader still leads")
		}
		return nil
	})
	for i, api := range apis {
		awaitStale(t, api, waiting.Path, "AwaitingApproval")
		awaitStale(t, api, waiting.Path+"/pods", `"updated":true`)
		awaitStale(t, api, rig.RolloutsPath(namespace), "AwaitingApproval")
		viaGraphQL := api.GraphQL(`{ rollout(namespace: "`+namespace+`", name: "web") { phase staleSince } }`, nil)
		rig.WantWords(t, viaGraphQL.String(), `"phase":"Paused","staleSince":"20`, `"extensions":{"staleSince":"20`)
		list := exec.Command(binary(t), "rollout", "list", "-n", namespace, "--url", replicas[i].URL, "--token", token)
		rig.WantWords(t, succeeds(t, list), "may have been stale since", "Paused")

		rig.WantRefused(t, api.Do(http.MethodPost, waiting.Path+"/abort", nil), http.StatusServiceUnavailable,
			"UNAVAILABLE")
		rig.WantRefused(t, api.Do(http.MethodGet, waiting.Path+"?waitFor=Paused", nil), http.StatusServiceUnavailable)
		rig.WantRefused(t, api.Do(http.MethodGet, waiting.Path+"-unknown", nil), http.StatusServiceUnavailable)
		rig.WantRefused(t, replicas[i].As(r.Token("other", "other=admin")).Do(http.MethodGet, waiting.Path, nil),
			http.StatusForbidden)
		api.Do(http.MethodGet, "/readyz", nil).Want(t, http.StatusOK)
	}
	rig.Must(t, r.Sandbox.APIServer().Restart(t.Context()))
	load.goesOn("kube-apiserver's restart")
	finish()

	if view := waiting.Get(); view.StaleSince != nil || view.Reason != "AwaitingApproval" {
		t.Errorf("afterwards, the waiting rollout is %+v", view)
	}
	var rounds int32
	for _, team := range load.teams {
		rounds += team.done.Load()
		awaitPods(t, r, team.namespace, fmt.Sprint("web:", team.done.Load(), ":", size))
	}
	t.Logf("%d rollouts, and %d views, %d of them stale", rounds, load.reads.Load(), load.stale.Load())
}

func TestAStaleReadNeverUndoesAWrite(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	server, err := r.Serve()
	rig.Must(t, err)
	api, namespace := server.As(r.Token("ci", "*=admin")), r.Namespace(t)
	aborted, untouched := start(t, r, api, namespace, "a", "web:v2"), start(t, r, api, namespace, "b", "web:v2")
	aborted.AwaitGate(0)
	untouched.AwaitGate(0)
	// Only a cache that is level with this replica's own writes is ever served stale.
	time.Sleep(mostBehind)
	server.AwaitMetrics(t, "tidegate_cache_trusted 1")
	server.Controller.Kill()
	aborted.Do("abort")

	// It hangs, which a reader waits out only once.
	rig.Must(t, r.Sandbox.APIServer().Suspend())
	awaitStale(t, api, untouched.Path, "AwaitingApproval")
	rig.Must(t, r.Sandbox.APIServer().Kill())
	rig.WantRefused(t, api.Do(http.MethodGet, aborted.Path, nil), http.StatusServiceUnavailable)
	rig.WantRefused(t, api.Do(http.MethodGet, rig.RolloutsPath(namespace), nil), http.StatusServiceUnavailable)
	awaitStale(t, api, untouched.Path, "AwaitingApproval")
}

func TestAStoppingReplicaAnswersWhatItHasBegun(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	server, token, namespace := run(t, r, "api"), r.Token("ci", "*=admin"), r.Namespace(t)
	events := server.As(token).Follow(t, "/api/v1/namespaces/"+namespace+"/events")
	events.Until("Synced")

	const body = `{"target": {"kind": "Deployment", "name": "web"}, "replicas": 0}`
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	rig.Must(t, err)
	defer func() { _ = conn.Close() }()
	_, err = fmt.Fprintf(conn, "PUT /api/v1/namespaces/%s/standbypools/web HTTP/1.1\r\nHost: a\r\n"+
		"Authorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", namespace, token, len(body))
	rig.Must(t, err)
	server.AwaitMetrics(t, "tidegate_http_requests_in_flight 2")
	go server.Stop()
	events.Until("Error", "the server is stopping")

	_, err = conn.Write([]byte(body))
	rig.Must(t, err)
	status, err := bufio.NewReader(conn).ReadString('\n')
	rig.Must(t, err)
	rig.WantWords(t, status, "201")
	rig.Must(t, server.Wait())
}

func TestAStoppingLeaderHandsOver(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	// Nobody could wait this lease out.
	rig.Must(t, r.Install("controller.leaderLease=3600s"))
	leader := leaderOf(t, run(t, r, "controller"))
	next := run(t, r, "controller", "--leader-lease=15s")
	next.AwaitMetrics(t, "tidegate_leader 0")
	leader.Stop()
	rig.Must(t, leader.Wait())
	next.AwaitMetrics(t, "tidegate_leader 1")
}
