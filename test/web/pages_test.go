package web

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

var (
	specs  = flag.String("specs", "", "run only the files of web/test/pages whose names match")
	titles = flag.String("titles", "", "run only the tests of web/test/pages whose titles match")
)

// TestThePages runs web/test/pages against one cluster. Each test there makes a namespace of its own.
func TestThePages(t *testing.T) {
	r := rig.New(t)
	rig.Must(t, r.Sandbox.InstallRoutes(t.Context()))
	checked := httptest.NewServer(http.HandlerFunc(passUnlessFail))
	t.Cleanup(checked.Close)
	server, err := r.Serve(
		"--prometheus-url="+rig.StartPrometheus(t, ""),
		"--check-url-prefix="+checked.URL+"/",
		"--check-secret-file="+r.SecretFile,
	)
	rig.Must(t, err)
	rig.Must(t, r.AwaitGuard())
	kubectl, err := r.Sandbox.Kubectl(t.Context())
	rig.Must(t, err)
	binary, err := rig.Binary()
	rig.Must(t, err)

	rig.Playwright(t, "pages/.*("+*specs+")", map[string]string{
		"URL":         server.URL,
		"CHECK_URL":   checked.URL,
		"BINARY":      binary,
		"SECRET_FILE": r.SecretFile,
		"KUBECTL":     kubectl,
		"KUBECONFIG":  r.Sandbox.Kubeconfig(),
		"SANDBOX":     r.Sandbox.Dir(),
	}, "--grep="+*titles, "--workers=2", "--fully-parallel")
	if strings.Contains(server.Log(), "eyJ") {
		t.Error("the server's log holds a token")
	}
}

// passUnlessFail answers an HTTP check.
func passUnlessFail(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/fail" {
		http.Error(w, "the smoke test failed", http.StatusInternalServerError)
	}
}
