package rig

import (
	"context"
	"errors"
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
	url, process, err := RunPrometheus(t.Context(), t.TempDir(), config)
	Must(t, err)
	t.Cleanup(func() { Must(t, process.Kill()) })
	return url
}

// RunPrometheus is StartPrometheus for a TestMain. It keeps its files in dir, and ends with this process at the latest.
func RunPrometheus(ctx context.Context, dir, config string) (url string, _ *sandbox.Process, _ error) {
	path, err := sandbox.Program(ctx, "prometheus", nil)
	if err != nil {
		return "", nil, err
	}
	port, err := sandbox.FreePort()
	if err != nil {
		return "", nil, err
	}
	configFile := filepath.Join(dir, "prometheus.yml")
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return "", nil, err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	process, err := sandbox.Run(exec.Command(path, "--config.file="+configFile, "--web.listen-address="+address,
		"--storage.tsdb.path="+filepath.Join(dir, "prometheus")))
	if err != nil {
		return "", nil, err
	}
	client := Client{url: "http://" + address}
	err = poll(ctx, func() error {
		if reply := client.Do(http.MethodGet, "/-/ready", nil); reply.Status != http.StatusOK {
			return fmt.Errorf("waiting for Prometheus: it answers %s", reply)
		}
		return nil
	})
	if err != nil {
		return "", nil, errors.Join(err, process.Kill())
	}
	return client.url, process, nil
}
