//go:build linux

package programs

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestKubernetesRelease(t *testing.T) {
	for version, want := range map[string]string{
		"1.30": "1.30.3", "v1.31": "1.31.4", "1.34.3": "1.34.3",
		"1.3": "", "1": "", "1.29": "", "1.30.1": "", "1.30.": "", "latest": "",
	} {
		got, err := KubernetesRelease(version)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q and %v, want %q", version, got, err, want)
		}
		if err != nil && !strings.Contains(err.Error(), "choose from 1.30.3, ") {
			t.Errorf("%s: the error offers no choice: %v", version, err)
		}
	}
}

func TestAskedVersionIsNeverTakenFromPath(t *testing.T) {
	m := newMachine(t)
	m.script(t, "kubectl", "# of some version")
	path, err := m.findKubernetes(t.Context(), "kubectl", "1.30")
	if err == nil || !strings.Contains(err.Error(), "1.30.3") {
		t.Fatalf("got %q and %v, want an error that names the version", path, err)
	}

	url := "/release/v1.30.3/bin/linux/" + runtime.GOARCH + "/kubectl"
	m.files.Store(url, "the old one")
	m.files.Store(url+".sha256", checksum("the old one"))
	path, err = m.findKubernetes(t.Context(), "kubectl", "1.30")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != "the old one" {
		t.Errorf("%s holds %q", path, got)
	}
}
