package operations

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestPromtoolAcceptsTheRulesAndTheyFire(t *testing.T) {
	t.Parallel()
	checkRules := exec.Command(program(t, "promtool"), "check", "rules", "--lint-fatal", root+"/deploy/alerts.yaml")
	rig.WantWords(t, succeeds(t, checkRules), "SUCCESS")
	rig.WantWords(t, succeeds(t, exec.Command(program(t, "promtool"), "test", "rules", "testdata/alerts.yaml")),
		"SUCCESS")
}

// It runs alone, as does each test that has a controller on the shared rig.
func TestMetricsNameOnlyWhatIsInTrouble(t *testing.T) {
	r := rig.Shared()
	server, namespace := run(t, r, "api"), r.Namespace(t)
	nobody, _ := freeAddress(t)
	controller := run(t, r, "controller", "--notify-url=http://"+nobody, "--notify-format=slack")
	defer controller.Stop()
	api, path := server.As(r.Token("ci", "*=admin")), "/api/v1/namespaces/"+namespace

	start(t, r, api, namespace, "healthy", "web:v2").AwaitGate(0)
	stuck := start(t, r, api, namespace, "broken", "web:v2-never-ready", "progressDeadlineSeconds: 1")
	const lostPool = `{"target": {"kind": "Deployment", "name": "none"}, "replicas": 2}`
	api.Do(http.MethodPut, path+"/standbypools/lost", lostPool).Want(t, http.StatusCreated)
	kubeconfig := save(t, `{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
  clusters: [{name: a, cluster: {server: "https://`+nobody+`"}}], users: [{name: a, user: {token: a}}]}`)
	api.Register(t, "far", kubeconfig, namespace, nil)
	controller.AwaitMetrics(
		t,
		`tidegate_rollout_stuck{reason="ProgressDeadlineExceeded",rollout="`+namespace+`/broken"} 1`,
		`tidegate_standby_pool_empty{pool="`+namespace+`/lost"} 1`,
		`tidegate_cluster_unreachable{member="far"} 1`,
		`tidegate_rollouts{phase="Paused"} 2`,
	)
	api.Do("BREW", "/healthy", nil)
	api.Do(http.MethodGet, "/healthy", nil).Want(t, http.StatusNotFound)
	api.Do(http.MethodGet, "/metrics", nil).Want(t, http.StatusNotFound)
	server.Monitor().Do(http.MethodGet, "/debug/pprof/heap", nil).Want(t, http.StatusNotFound)
	profiled, err := r.Run("api", "--profiles")
	rig.Must(t, err)
	profiled.Monitor().Do(http.MethodGet, "/debug/pprof/heap", nil).Want(t, http.StatusOK)
	profiled.Monitor().Do(http.MethodGet, "/debug/pprof/cmdline", nil).Want(t, http.StatusNotFound)
	server.AwaitMetrics(t,
		`tidegate_http_requests_total{code="201",method="POST",route="/api/v1/namespaces/{namespace}/rollouts"} 2`)

	all := server.Metrics() + controller.Metrics()
	for _, process := range []*rig.Server{server, controller} {
		lint := exec.Command(program(t, "promtool"), "check", "metrics")
		lint.Stdin = strings.NewReader(process.Metrics())
		succeeds(t, lint)
	}
	if strings.Contains(all, "healthy") || strings.Contains(all, "BREW") {
		t.Errorf("a caller's text is a label in:\n%s", all)
	}
	for _, file := range []string{"/deploy/alerts.yaml", "/docs/operations.md"} {
		text, err := os.ReadFile(root + file)
		rig.Must(t, err)
		for _, name := range regexp.MustCompile(`tidegate_[a-z_]{3,}`).FindAllString(string(text), -1) {
			if !strings.Contains(all, "# TYPE "+name+" ") {
				t.Errorf("%s names %s, which no process serves", file, name)
			}
		}
	}

	stuck.Do("abort")
	stuck.Await(store.PhaseRolledBack, "Aborted")
	controller.AwaitMetrics(t, `tidegate_rollouts{phase="RolledBack"} 1`)
	if strings.Contains(controller.Metrics(), "broken") {
		t.Error("a rollout that has ended is still stuck")
	}
	kubectl(t, r, "delete rollouts --all -n "+namespace)
}

func TestARequestIsOneIDInTheLogAndOneTrace(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var spans string
	traces := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collector.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &export); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("%s got %v", r.URL, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, resource := range export.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				for _, span := range scope.GetSpans() {
					spans += fmt.Sprintln(hex.EncodeToString(span.GetTraceId()), span.GetKind(), span.GetName())
				}
			}
		}
	}))
	defer traces.Close()
	r := rig.Shared()
	server := run(t, r, "api", "--log-format=json", "--log-requests", "--otlp-endpoint", traces.URL)
	token := r.Token("ci", "*=admin")
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	path := rig.RolloutsPath("default") + "/none/abort"
	own := server.As(token).
		Do(http.MethodPost, path, nil, "X-Request-Id", "job-7", "traceparent", "00-"+trace+"-00f067aa0ba902b7-01")
	odd := server.As("").Do(http.MethodPost, path, nil, "X-Request-Id", `a" level=ERROR`).Header.Get("X-Request-Id")
	if own.Header.Get("X-Request-Id") != "job-7" || !regexp.MustCompile(`^\w{26}$`).MatchString(odd) {
		t.Errorf("the IDs are %q and %q", own.Header.Get("X-Request-Id"), odd)
	}
	// Streams and sockets pass through the same wrappers.
	server.As(token).Follow(t, "/api/v1/events").Until("Synced")
	server.As(token).Subscribe(t, `subscription { rolloutChanged(namespace: "default") { name } }`).Until("null")
	server.Stop()

	var lines string
	for line := range strings.Lines(server.Log()) {
		var entry struct{ Msg, RequestID, TraceID string }
		rig.Must(t, json.Unmarshal([]byte(line), &entry))
		lines += fmt.Sprintln(entry.Msg, entry.RequestID, entry.TraceID)
	}
	rig.WantWords(t, lines, "Audit job-7 "+trace, "Request job-7 "+trace, "Audit "+odd)
	mu.Lock()
	defer mu.Unlock()
	rig.WantWords(t, spans, trace+" SPAN_KIND_SERVER POST /api/v1/namespaces/{namespace}/rollouts/{name}/abort",
		trace+" SPAN_KIND_CLIENT")
}
