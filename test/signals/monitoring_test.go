package signals

import (
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	firstToken   = "first-hunter2"
	tenantHeader = "THANOS-TENANT"
)

// monitoring is a real Prometheus, which has a series for each pod, behind a gateway that wants TLS and a token.
type monitoring struct {
	prometheus *url.URL
	gateway    *httptest.Server
	token      atomic.Value
	// tenants has the tenant of each query that was let in.
	tenants sync.Map
}

// startMonitoring starts what ends with this process.
func startMonitoring(r *rig.Rig) (*monitoring, error) {
	exporter := httptest.NewServer(exportPods(r))
	const scrapes = `scrape_configs: [{job_name: pods, scrape_interval: 1s, static_configs: [{targets: ["%s"]}]}]`
	config := fmt.Sprintf(scrapes, exporter.Listener.Addr())
	address, _, err := rig.RunPrometheus(context.Background(), r.Sandbox.Dir(), config)
	if err != nil {
		return nil, err
	}
	m := &monitoring{}
	m.prometheus, err = url.Parse(address)
	m.token.Store(firstToken)
	m.gateway = httptest.NewTLSServer(m)
	return m, err
}

// exportPods gives each pod the labels that a scrape of it would, and errors if its image says so.
func exportPods(r *rig.Rig) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var pods corev1.PodList
		if err := r.Kube.List(request.Context(), &pods); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		for _, pod := range pods.Items {
			revision := cmp.Or(pod.Labels["pod-template-hash"], pod.Labels["controller-revision-hash"])
			_, _ = fmt.Fprintf(w, "errors{namespace=%q,pod=%q,revision=%q} %d\n",
				pod.Namespace, pod.Name, revision, strings.Count(pod.Spec.Containers[0].Image, "errors"))
		}
	}
}

func (m *monitoring) authority() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.gateway.Certificate().Raw}))
}

// ServeHTTP also misbehaves for three queries, as a gateway might.
func (m *monitoring) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	query := request.FormValue("query")
	authorization := request.Header.Get("Authorization")
	switch {
	case authorization != "Bearer "+m.token.Load().(string):
		http.Error(w, authorization+" has expired", http.StatusUnauthorized)
	case query == "redirect":
		http.Redirect(w, request, hooks.URL+"/elsewhere", http.StatusTemporaryRedirect)
	case query == "echo_in_error":
		w.WriteHeader(http.StatusUnprocessableEntity)
		_, _ = fmt.Fprintf(w, `{"status": "error", "errorType": "execution", "error": %q}`, authorization)
	case query == "echo_in_result":
		_, _ = fmt.Fprintf(w, `{"status": "success", "warnings": [%q], "data": {"resultType": "vector",
			"result": [{"metric": {"caller": %[1]q}, "value": [1, "0"]}]}}`, authorization)
	default:
		m.tenants.Store(query, request.Header.Get(tenantHeader))
		proxy := httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(m.prometheus)
			// The body has been read.
			r.Out.URL.RawQuery = request.Form.Encode()
			r.Out.Method, r.Out.Body, r.Out.ContentLength = http.MethodGet, nil, 0
		}}
		proxy.ServeHTTP(w, request)
	}
}
