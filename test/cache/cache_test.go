// Package cache tests that Redis only ever makes answers faster.
package cache

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// The tests run one at a time, because they break the one Redis. The API replica talks to
// Kubernetes as its own user, so that the audit log shows which of its reads were cached.
const apiUser = "api-replica"

var (
	controller, replica, uncached *rig.Server
	direct                        *redis.Client
)

func TestMain(m *testing.M) {
	rig.Main(m, func(r *rig.Rig) (err error) {
		options, err := redis.ParseURL(r.Sandbox.RedisURL())
		if err != nil {
			return err
		}
		direct = redis.NewClient(options)
		controller, err = r.Serve()
		if err != nil {
			return err
		}
		uncached, err = r.Serve("--roles=api", "--redis=")
		if err != nil {
			return err
		}
		replica, err = serveReplica(r)
		return err
	})
}

func serveReplica(r *rig.Rig) (*rig.Server, error) {
	kubeconfig, err := r.Sandbox.KubeconfigFor(apiUser)
	if err != nil {
		return nil, err
	}
	return r.Serve("--roles=api", "--kubeconfig", kubeconfig)
}

func gated(t *testing.T, r *rig.Rig, api *rig.Client, namespace, name string) *rig.Rollout {
	r.CreateReady(t, rig.Deployment(namespace, name, "web:v1", 3))
	body := fmt.Sprintf(`{name: %s, target: {kind: Deployment, name: %[1]s}, images: {app: "web:v2"}, `+
		`batches: [{replicas: 1, pause: true}]}`, name)
	rollout := api.Start(t, namespace, body)
	rollout.AwaitGate(0)
	return rollout
}

// callsDuring counts the replica's requests to Kubernetes. A read of a missing rollout marks the
// end, because the audit log is written a little late.
func callsDuring(t *testing.T, r *rig.Rig, api *rig.Client, reads func()) (calls int) {
	begin := time.Now()
	reads()
	marker := fmt.Sprint("marker-", begin.UnixNano())
	api.Do(http.MethodGet, rig.RolloutsPath("default")+"/"+marker, nil)
	rig.Eventually(t, "the audit log", func() error {
		since := slices.DeleteFunc(r.Requests(apiUser), func(e rig.AuditEntry) bool { return e.At.Before(begin) })
		calls = len(since) - 1
		if !slices.ContainsFunc(since, func(e rig.AuditEntry) bool { return e.Name == marker }) {
			return fmt.Errorf("it lacks %s", marker)
		}
		return nil
	})
	return calls
}

func awaitCached(t *testing.T, r *rig.Rig, api *rig.Client, paths ...string) {
	t.Helper()
	rig.Eventually(t, "reads that make no call to Kubernetes", func() error {
		calls := callsDuring(t, r, api, func() {
			for _, path := range paths {
				if reply := api.Do(http.MethodGet, path, nil); reply.Status != http.StatusOK {
					t.Fatal(reply)
				}
			}
		})
		if calls > 0 {
			return fmt.Errorf("they made %d", calls)
		}
		return nil
	})
}

func TestAnswersStayRightWhateverRedisDoes(t *testing.T) {
	r := rig.Shared()
	api, namespace, server := replica.As(r.Token("ci", "*=admin")), r.Namespace(t), r.Sandbox.Redis()
	rollout := gated(t, r, api, namespace, "web")
	paths := []string{
		rollout.Path,
		rollout.Path + "/pods",
		rig.RolloutsPath(namespace),
		"/api/v1/rollouts?phase=Paused",
	}
	awaitCached(t, r, api, paths...)

	snapshot := map[string]string{}
	for _, key := range direct.Keys(t.Context(), "*").Val() {
		snapshot[key] = direct.Dump(t.Context(), key).Val()
	}
	restore := func() error {
		_, err := direct.TxPipelined(t.Context(), func(tx redis.Pipeliner) error {
			for key, value := range snapshot {
				tx.Del(t.Context(), key)
				if !strings.HasSuffix(key, "lease") { // A lease is over by the time that a snapshot is loaded.
					tx.Restore(t.Context(), key, 0, value)
				}
			}
			return nil
		})
		return err
	}
	evict := func(suffix string) func() error {
		return func() error { return direct.Del(t.Context(), direct.Keys(t.Context(), "*"+suffix).Val()...).Err() }
	}

	share := int32(10)
	// resize changes the rollout, and wants every later read to show it, each within the promised 2 s.
	resize := func(when string) {
		share++
		timed := func(call func()) {
			begin := time.Now()
			call()
			if time.Since(begin) > 2*time.Second {
				t.Errorf("%s, a call took %s", when, time.Since(begin))
			}
		}
		timed(func() {
			rollout.Resize(fmt.Sprintf(`[{replicas: 1, pause: true}, {replicas: %d%%}]`, share)).View(t, http.StatusOK)
		})
		rig.Consistently(t, when+", the new plan", time.Second, func() error {
			var view *store.Rollout
			var list store.Page[store.Rollout]
			var pods store.Page[store.Pod]
			timed(func() { view = rollout.Get() })
			timed(func() { api.Do(http.MethodGet, rig.RolloutsPath(namespace), nil).Decode(t, &list) })
			timed(func() { api.Do(http.MethodGet, rollout.Path+"/pods", nil).Decode(t, &pods) })
			ready := replica.As("").Do(http.MethodGet, "/readyz", nil)
			if len(list.Items) != 1 || view.Batches[1].Replicas.Value != share ||
				list.Items[0].Batches[1].Replicas.Value != share ||
				view.UpdatedReplicas != 1 ||
				pods.Total < 3 ||
				ready.Status != http.StatusOK {
				return fmt.Errorf("got %+v, %+v, %+v and %s", view, list, pods, ready)
			}
			return nil
		})
	}
	for _, fault := range []struct {
		name         string
		begin, until func() error
	}{
		{"flushed", func() error { return direct.FlushAll(t.Context()).Err() }, nil},
		{"hung", server.Suspend, server.Resume},
		{"killed", server.Kill, func() error { return server.Restart(t.Context()) }},
		{"back from an old snapshot", restore, nil},
		{"short of its index", evict("index"), nil},
		{"short of its views", evict("views"), nil},
	} {
		rig.Must(t, fault.begin())
		resize("with Redis " + fault.name)
		if fault.until != nil {
			rig.Must(t, fault.until())
			resize("after Redis was " + fault.name)
		}
		awaitCached(t, r, api, paths...)
		if got := rollout.Get().Batches[1].Replicas.Value; got != share {
			t.Errorf("after Redis was %s, the cache shows %d%%, not %d%%", fault.name, got, share)
		}
	}
}

func TestRedisAndKubernetesGiveTheSamePages(t *testing.T) {
	r := rig.Shared()
	first, second := r.Namespace(t), r.Namespace(t)
	token, admin := r.Token("ci", first+"=admin", second+"=admin"), replica.As(r.Token("ci", "*=admin"))
	for _, name := range []string{"a", "a-b", "a.b"} {
		gated(t, r, admin, first, name)
	}
	done := gated(t, r, admin, second, "b")
	done.Do("abort")
	done.Await(store.PhaseRolledBack, "Aborted")

	walk := func(server *rig.Server, path string) (pages []store.Page[map[string]any]) {
		for after := ""; len(pages) == 0 || after != ""; after = pages[len(pages)-1].Next {
			var page store.Page[map[string]any]
			server.As(token).Do(http.MethodGet, path+"&after="+after, nil).Decode(t, &page)
			pages = append(pages, page)
		}
		return pages
	}
	for path, want := range map[string]struct{ pages, total int }{
		"/api/v1/rollouts?limit=3":                     {2, 4},
		"/api/v1/rollouts?limit=1&phase=Paused":        {3, 3},
		"/api/v1/rollouts?phase=Failed":                {1, 0},
		rig.RolloutsPath(first) + "?limit=3":           {1, 3},
		rig.RolloutsPath(first) + "/a/pods?limit=2":    {2, 3},
		rig.RolloutsPath(second) + "?phase=RolledBack": {1, 1},
	} {
		rig.Eventually(t, "the same pages of "+path, func() error {
			var cached []store.Page[map[string]any]
			calls := callsDuring(t, r, admin, func() { cached = walk(replica, path) })
			diff := cmp.Diff(walk(uncached, path), cached)
			if diff != "" || calls > 0 || len(cached) != want.pages || int(cached[0].Total) != want.total {
				return fmt.Errorf("%d pages, %d calls, -Kubernetes +Redis:\n%s", len(cached), calls, diff)
			}
			return nil
		})
	}
}

func TestACacheThatNobodyKeepsIsNotTrusted(t *testing.T) {
	r := rig.Shared()
	api := replica.As(r.Token("ci", "*=admin"))
	namespace := r.Namespace(t)
	rollout := gated(t, r, api, namespace, "web")
	awaitCached(t, r, api, rollout.Path)
	controller.Kill()
	defer func() { rig.Must(t, controller.Start()) }()
	wantSeenWithinTheLease(t, r, rollout, namespace)
}

func TestAPublisherThatIsCutOffLosesItsLease(t *testing.T) {
	r := rig.Shared()
	controller.Kill()
	defer func() { rig.Must(t, controller.Start()) }()
	relay := r.Relay(t)
	publisher, err := r.Serve("--kubeconfig", relay.Kubeconfig)
	rig.Must(t, err)
	defer publisher.Kill()
	api, namespace := replica.As(r.Token("ci", "*=admin")), r.Namespace(t)
	rollout := gated(t, r, api, namespace, "web")
	awaitCached(t, r, api, rollout.Path)
	thaw := relay.Freeze()
	defer thaw()
	wantSeenWithinTheLease(t, r, rollout, namespace)
	thaw()
	awaitCached(t, r, api, rollout.Path)
}

// wantSeenWithinTheLease writes behind the replica's back. A slow machine only lengthens the wait.
func wantSeenWithinTheLease(t *testing.T, r *rig.Rig, rollout *rig.Rollout, namespace string) {
	_, err := r.Kubectl("patch", "rollout/web", "--namespace", namespace, "--type=merge",
		"--patch", `{"spec": {"commands": [{"action": "abort"}]}}`)
	rig.Must(t, err)
	time.Sleep(2 * time.Second)
	if view := rollout.Get(); view.Phase != store.PhaseRollingBack {
		t.Errorf("2 s after an abort, the replica shows %s", view.Phase)
	}
}
