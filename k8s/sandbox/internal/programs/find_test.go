//go:build linux

package programs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// machine has an empty PATH and cache, and a local server in place of the makers' hosts.
type machine struct {
	*finder
	bin   string
	files sync.Map // URL path to contents
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	m := &machine{bin: t.TempDir()}
	t.Setenv("PATH", m.bin)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text, ok := m.files.Load(r.URL.Path); ok {
			_, _ = io.WriteString(w, text.(string))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	m.finder = &finder{cache: t.TempDir(), kubernetesHost: server.URL, etcdReleases: server.URL, log: io.Discard}
	return m
}

func (m *machine) script(t *testing.T, name, body string) {
	t.Helper()
	err := os.WriteFile(filepath.Join(m.bin, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+body), 0o755)
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) wantProgram(t *testing.T, name, want string) {
	t.Helper()
	path, err := m.find(t.Context(), name)
	if err != nil {
		t.Error(err)
		return
	}
	if got, err := os.ReadFile(path); err != nil || !strings.Contains(string(got), want) {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
	if firstExecutable("", []string{path}) == "" {
		t.Errorf("%s is not executable", path)
	}
}

func (m *machine) wantError(t *testing.T, name string, parts ...string) {
	t.Helper()
	_, err := m.find(t.Context(), name)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want %q in: %v", part, err)
		}
	}
}

const (
	apiServerPath = "/release/v1.34.3/bin/linux/" + runtime.GOARCH + "/kube-apiserver"
	etcdName      = "etcd-v3.4.16-linux-" + runtime.GOARCH
	// fakeConda installs an etcd into the prefix, which is its fifth argument.
	fakeConda = `mkdir "$5" "$5/bin" && echo "from conda $*" > "$5/bin/etcd" && chmod +x "$5/bin/etcd"`
)

func checksum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func archive(t *testing.T, name, text string) string {
	t.Helper()
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	headerErr := entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))})
	_, err := io.WriteString(entries, text)
	if err := errors.Join(headerErr, err, entries.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPathComesFirst(t *testing.T) {
	m := newMachine(t)
	m.script(t, "micromamba", "exit 1")
	m.script(t, "valkey-server", "# mine")
	m.wantProgram(t, "redis-server", "# mine")
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	m := newMachine(t)
	calls := filepath.Join(m.bin, "calls")
	m.script(t, "conda", "echo >> "+calls+`; mkdir -p "${5%/*}"; `+fakeConda)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { m.wantProgram(t, "etcd", "-c conda-forge --override-channels etcd=3.4.16") })
	}
	callers.Wait()
	if got, _ := os.ReadFile(calls); len(got) != 1 {
		t.Errorf("installed %d times", len(got))
	}
}

func TestInterruptedInstallIsRedone(t *testing.T) {
	m := newMachine(t)
	m.script(t, "micromamba",
		`mkdir -p "$5/bin"; echo half > "$5/bin/etcd"; chmod +x "$5/bin/etcd"; echo cut off; kill -9 $$`)
	m.wantError(t, "etcd", "cut off")
	m.script(t, "micromamba", fakeConda)
	m.wantProgram(t, "etcd", "from conda")
}

func TestDownloadFollowsFailedCondaAndIsCached(t *testing.T) {
	m := newMachine(t)
	m.script(t, "mamba", "exit 1")
	m.files.Store(apiServerPath, "the server")
	m.files.Store(apiServerPath+".sha256", checksum("the server"))
	m.wantProgram(t, "kube-apiserver", "the server")
	m.files.Clear()
	m.wantProgram(t, "kube-apiserver", "the server")
}

func TestDownloadUnpacksEtcd(t *testing.T) {
	m := newMachine(t)
	packed := archive(t, etcdName+"/etcd", "the store")
	m.files.Store("/download/v3.4.16/"+etcdName+".tar.gz", packed)
	m.files.Store("/download/v3.4.16/SHA256SUMS", checksum("other")+"  etcd-v3.4.16-darwin-amd64.zip\n")
	m.wantError(t, "etcd", "holds no checksum")
	m.files.Store("/download/v3.4.16/SHA256SUMS",
		checksum("other")+"  etcd-v3.4.16-darwin-amd64.zip\n"+checksum(packed)+"  "+etcdName+".tar.gz\n")
	m.wantProgram(t, "etcd", "the store")
}

func TestWrongChecksumLeavesNothing(t *testing.T) {
	m := newMachine(t)
	m.files.Store(apiServerPath, "damaged")
	m.files.Store(apiServerPath+".sha256", checksum("the server"))
	m.wantError(t, "kube-apiserver", checksum("damaged"), checksum("the server"))
	if left, _ := filepath.Glob(filepath.Join(m.cache, "releases", "*", "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestErrorSaysWhatToInstall(t *testing.T) {
	m := newMachine(t)
	m.wantError(t, "redis-server", "apt install redis-server", "install micromamba", "valkey-server")
	m.wantError(t, "kube-apiserver", "Install kube-apiserver 1.30 or later", "kubernetes-server=1.34.3",
		"404 Not Found")
	m.wantError(t, "vim", `unknown program "vim"`, "kubectl")
}
