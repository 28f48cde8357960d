package rig

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// StartPrometheus runs a real Prometheus with this configuration until the test ends, and returns once it is ready.
func StartPrometheus(t testing.TB, config string) (url string) {
	t.Helper()
	path, err := sandbox.Program(t.Context(), "prometheus", nil)
	Must(t, err)
	port, err := sandbox.FreePort()
	Must(t, err)
	dir, address := t.TempDir(), fmt.Sprintf("127.0.0.1:%d", port)
	configFile := filepath.Join(dir, "prometheus.yml")
	Must(t, os.WriteFile(configFile, []byte(config), 0o600))
	process, err := sandbox.Run(exec.Command(path, "--config.file="+configFile, "--storage.tsdb.path="+dir,
		"--web.listen-address="+address))
	Must(t, err)
	t.Cleanup(func() { Must(t, process.Kill()) })

	url = "http://" + address
	Eventually(t, "Prometheus", func() error {
		response, err := http.Get(url + "/-/ready")
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("it answers %s", response.Status)
		}
		return nil
	})
	return url
}
