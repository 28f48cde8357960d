package rollouts

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const checkKey = "0123456789abcdef0123456789abcdef"

// receiver answers HTTP checks by the last part of their path, and serves one metric.
type receiver struct {
	*httptest.Server
	healthy     atomic.Bool
	busy, stray atomic.Int32
	lastBody    atomic.Value
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		mac := hmac.New(sha256.New, []byte(checkKey))
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", request.Header.Get("Webhook-Id"), request.Header.Get("Webhook-Timestamp"),
			body)
		switch path := request.URL.Path; {
		case path == "/metrics":
			w.Header().Set("Content-Type", "text/plain; version=0.0.4")
			_, _ = io.WriteString(w, "error_ratio 0.25\n")
		case path == "/read":
			http.Error(w, "the store is down", http.StatusServiceUnavailable)
		case request.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)):
			http.Error(w, "bad signature", http.StatusUnauthorized)
		case path == "/checks/busy" && r.busy.Add(1) < 3:
			w.WriteHeader(http.StatusServiceUnavailable)
		case path == "/checks/busy", path == "/checks/mended" && r.healthy.Load():
			r.lastBody.Store(string(body))
		case path == "/checks/mended":
			http.Error(w, "too many errors"+strings.Repeat(" and more", 1<<17), http.StatusInternalServerError)
		case path == "/checks/moved":
			http.Redirect(w, request, "/elsewhere", http.StatusTemporaryRedirect)
		case path == "/checks/silent":
			<-request.Context().Done()
		default:
			r.stray.Add(1)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func startPrometheus(t *testing.T, target string) (url string) {
	// A query for store="remote" also asks a store that is down, so its reply is partial, as Thanos's would be.
	url = rig.StartPrometheus(t, fmt.Sprintf(`
scrape_configs: [{job_name: web, scrape_interval: 1s, static_configs: [{targets: ["%[1]s"]}]}]
remote_read: [{url: "http://%[1]s/read", read_recent: true, required_matchers: {store: remote}}]`, target))
	rig.Eventually(t, "the first scrape", func() error {
		response, err := http.Get(url + "/api/v1/query?query=error_ratio")
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "0.25") {
			return fmt.Errorf("it answers %s", body)
		}
		return nil
	})
	return url
}

func TestChecks(t *testing.T) {
	hooks := newReceiver(t)
	secret := filepath.Join(t.TempDir(), "secret")
	encodedKey := "whsec_" + base64.StdEncoding.EncodeToString([]byte(checkKey)) + "\r\n"
	rig.Must(t, os.WriteFile(secret, []byte(encodedKey), 0o600))
	t.Parallel()
	own := spare.Borrow(t)
	server := serve(t, own, "--check-url-prefix", hooks.URL+"/checks/", "--check-secret-file", secret,
		"--prometheus-url", startPrometheus(t, hooks.Listener.Addr().String()))
	run := func(name, check string, test func(*testing.T, *site, *rig.Rollout), more ...string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := siteOn(t, own, server)
			s.deployment("web:v1", 2)
			test(t, s, s.start("web:v2",
				`[{replicas: 1, bakeSeconds: 1, checks: [{name: c, intervalSeconds: 1, `+check+`}]}]`, more...))
		})
	}
	rollsBack := func(name, check string, words ...string) {
		run(name, "failureThreshold: 2, "+check, func(t *testing.T, s *site, r *rig.Rollout) {
			view := r.Await(store.PhaseRolledBack, "CheckFailed")
			rig.WantWords(t, view.Message, words...)
			if view.Batches[1].State != store.BatchPending || hooks.stray.Load() > 0 {
				t.Errorf("the next batch is %s, and %d requests strayed", view.Batches[1].State, hooks.stray.Load())
			}
			s.wantHandedBack("")
			s.awaitPods(2, 0)
		}, "onFailure: Rollback", shortDeadline)
	}
	hook := func(name string) string { return fmt.Sprintf("http: {url: %q}", hooks.URL+"/checks/"+name) }

	rollsBack("above max", "prometheus: {query: error_ratio, max: 0.1}", "0.25 is above max 0.1", "2 of 2")
	rollsBack("below min", "prometheus: {query: scalar(error_ratio), min: 1}", "0.25 is below min 1")
	rollsBack("no data", "prometheus: {query: no_such_metric, max: 1}", "no data")
	rollsBack("NaN", "prometheus: {query: 0/0, max: 1}", "not a number")
	rollsBack("partial", `prometheus: {query: 'sum(error_ratio{store="remote"}) or vector(0)', max: 1}`,
		"did not pass", "may be partial", "the store is down")
	run("only an info", "prometheus: {query: 'rate(error_ratio[1m])', max: 1}",
		func(t *testing.T, s *site, r *rig.Rollout) {
			s.succeeds(r, "web:v2")
		})
	rollsBack("bad query", `prometheus: {query: "sum(", max: 1}`, "the query failed")
	rollsBack("redirect", hook("moved"), "redirects are not followed")
	rollsBack("timeout", "timeoutSeconds: 1, "+hook("silent"), "no answer within 1s")
	run("within bounds", "prometheus: {query: error_ratio, min: 0, max: 0.25}",
		func(t *testing.T, s *site, r *rig.Rollout) {
			check := s.succeeds(r, "web:v2").Batches[0].Checks[0]
			results := check.ResultList()
			if check.Verdict != store.VerdictPassed || len(results) == 0 || *results[0].Value != 0.25 {
				t.Errorf("the check is %+v, with %+v", check, results)
			}
		})
	run("try again", "failureThreshold: 1, "+hook("busy"), func(t *testing.T, s *site, r *rig.Rollout) {
		s.succeeds(r, "web:v2")
		rig.WantWords(t, hooks.lastBody.Load().(string), `"batch":0`, `"name":"r"`, `"app":"web:v2"`,
			`"updatedReadyReplicas":1`)
	})
	run("retry", "failureThreshold: 2, "+hook("mended"), func(t *testing.T, s *site, r *rig.Rollout) {
		view := r.Await(store.PhasePaused, "CheckFailed")
		rig.WantWords(t, view.Message, "HTTP 500", "too many errors")
		if len(view.Message) > 500 {
			t.Errorf("the message has %d bytes", len(view.Message))
		}
		s.holdsAt(1, 1)
		elsewhere := fmt.Sprintf(`[{replicas: 100%%, checks: [{name: c, http: {url: %q}}]}]`, hooks.URL+"/checks-not/x")
		rig.WantRefused(t, r.Resize(elsewhere), http.StatusUnprocessableEntity, "batches[0].checks[0].http.url",
			"--check-url-prefix")
		hooks.healthy.Store(true)
		r.Do("retry")
		s.succeeds(r, "web:v2")
	})
}

func TestByDefaultNoURLIsCalled(t *testing.T) {
	s, hooks := newSite(t), newReceiver(t)
	s.deployment("web:v1", 2)
	manifest := fmt.Sprintf(`{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: r},
		spec: {target: {kind: Deployment, name: web},
		images: {app: "web:v2"},
		batches: [{replicas: "100%%", checks: [{name: c, failureThreshold: 1, http: {url: %q}}]}]}}`, hooks.URL)
	_, err := s.KubectlStdin("---\n"+manifest, "apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	rig.WantWords(t, s.api.Rollout(t, s.namespace, "r").Await(store.PhasePaused, "CheckFailed").Message,
		"this server does not call that URL")
}
