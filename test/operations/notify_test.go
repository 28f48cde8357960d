package operations

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const signingKey = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE="

// inbox verifies with the standard's own library, and as that advises drops an ID that it has had.
type inbox struct {
	*httptest.Server
	down            atomic.Bool
	mu              sync.Mutex
	ids, bodies     []string
	repeats, missed int
}

func newInbox(t *testing.T) *inbox {
	verifier, err := standard.NewWebhook(signingKey)
	rig.Must(t, err)
	in := &inbox{}
	in.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("%v in %s", err, body)
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		switch id := r.Header.Get("Webhook-Id"); {
		case in.down.Load():
			in.missed++
			w.WriteHeader(http.StatusBadGateway)
		case slices.Contains(in.ids, id):
			in.repeats++
		default:
			in.ids, in.bodies = append(in.ids, id), append(in.bodies, string(body))
		}
	}))
	t.Cleanup(in.Close)
	return in
}

func (in *inbox) until(t *testing.T, what string, check func() error) {
	t.Helper()
	rig.Eventually(t, what, func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		return check()
	})
}

// await waits until just these types have come for the rollout, in this order, and returns the bodies.
func (in *inbox) await(t *testing.T, name string, want ...string) (bodies string) {
	t.Helper()
	in.until(t, fmt.Sprint(name, want), func() error {
		var got []string
		bodies = ""
		for _, body := range in.bodies {
			var event struct {
				Type string
				Data struct{ Name string }
			}
			if json.Unmarshal([]byte(body), &event) == nil && event.Data.Name == name {
				got, bodies = append(got, strings.TrimPrefix(event.Type, "rollout.")), bodies+body
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("there came %v", got)
		}
		return nil
	})
	return bodies
}

func TestNotificationsOutlastTheReceiverAndTheLeader(t *testing.T) {
	t.Parallel()
	r, in := spare.Borrow(t), newInbox(t)
	rig.Must(t, r.Install("notifications.existingSecret=hook,ingress.enabled=true,ingress.host=tidegate.example.com"))
	urlFile := save(t, in.URL+"/hunter2\n")
	kubectl(t, r, "create secret generic hook -n "+rig.System+" --from-file=url="+urlFile+
		" --from-literal=key="+signingKey)
	server, err := r.Serve()
	rig.Must(t, err)
	api, namespace := server.As(r.Token("ci", "*=admin")), r.Namespace(t)

	good := start(t, r, api, namespace, "good", "web:v2",
		"patch: {spec: {containers: [{name: app, env: [{name: A, value: hunter2}]}]}}")
	rig.WantWords(t, in.await(t, "good", "waiting"), `"images":{"app":"web:v2"}`, `"batch":0`, "waits for approval",
		"https://tidegate.example.com/rollouts/"+namespace+"/good")
	kubectl(t, r, "wait rollout/good -n "+namespace+
		` --timeout 90s --for jsonpath={.metadata.annotations.tidegate\.dev/notified}`)

	in.down.Store(true)
	good.Do("resume")
	good.Await(store.PhaseSucceeded, "Completed")
	start(t, r, api, namespace, "bad", "web:v2-pull-error", "progressDeadlineSeconds: 2").
		Await(store.PhasePaused, "ProgressDeadlineExceeded")
	in.until(t, "some tries", func() error {
		if in.missed < 3 {
			return fmt.Errorf("there were %d", in.missed)
		}
		return nil
	})
	server.Controller.Kill()
	in.down.Store(false)
	rig.Must(t, server.Controller.Start())
	in.await(t, "good", "waiting", "succeeded")
	rig.WantWords(t, in.await(t, "bad", "batch_failed"), "made no progress")

	// This one is gone before the receiver is back.
	in.down.Store(true)
	kubectl(t, r, "delete rollout bad -n "+namespace)
	in.down.Store(false)
	in.await(t, "bad", "batch_failed", "rolled_back")

	kubectl(t, r, "create -n "+namespace+" -f "+root+"/deploy/examples/rollout.yaml")
	rig.WantWords(t, in.await(t, "web-v2", "failed"), "TargetNotFound")
	in.mu.Lock()
	defer in.mu.Unlock()
	if all := strings.Join(in.bodies, "") + server.Log(); strings.Contains(all, "hunter2") || in.repeats > 0 {
		t.Errorf("%d repeats, or a secret in: %s", in.repeats, all)
	}
}

func TestSlackGetsPlainText(t *testing.T) {
	r, in := rig.Shared(), newInbox(t)
	keyFile := save(t, "\uFEFF"+signingKey+"\r\n")
	notifier := run(t, r, "controller", "--notify-url", in.URL, "--notify-format=slack",
		"--notify-secret-file", keyFile)
	defer notifier.Stop()
	namespace := r.Namespace(t)
	rude := run(t, r, "api").As(r.Token("<!channel> & co", "*=admin"))
	start(t, r, rude, namespace, "web", "web:v2-never-ready").Do("pause")
	in.until(t, "the message", func() error {
		for _, body := range in.bodies {
			var message struct{ Text string }
			if json.Unmarshal([]byte(body), &message) == nil &&
				message.Text == "Rollout "+namespace+"/web is waiting (Deployment web, app=web:v2-never-ready)\n"+
					"Paused by &lt;!channel&gt; &amp; co." {
				return nil
			}
		}
		return fmt.Errorf("there came %s", in.bodies)
	})
	kubectl(t, r, "delete rollouts --all -n "+namespace)
}

func TestBadFlagsAreNamedAndQuoteNoSecret(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--notify-url=hooks/hunter2":                             "--notify-url is not a URL",
		"--notify-url=https://a.example/hunter2":                 "needs --notify-secret-file",
		"--notify-url=https://a.example --notify-format=teams":   "json or slack",
		"--otlp-endpoint=collector:4318":                         "--otlp-endpoint",
		"--leader-lease=1s":                                      "at least 3s",
		"--redis=redis://:hunter2/x@a:1":                         "percent-encoded",
		"--redis=redis://a:1 --redis-password-file=/none":        "--redis-password-file",
		"--redis=rediss://a:1 --redis-ca-file=" + save(t, "key"): "no certificate",
	} {
		cmd := exec.CommandContext(t.Context(), binary(t), "serve", "--roles=controller", "--listen=127.0.0.1:0",
			"--kubeconfig", rig.Shared().Sandbox.Kubeconfig())
		cmd.Args = append(cmd.Args, strings.Fields(flags)...)
		output, err := cmd.CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) || strings.Contains(string(output), "hunter2") {
			t.Errorf("%s gives %s", flags, output)
		}
	}
}
