//go:build linux

package main

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tidegate.dev/tidegate/k8s/sandbox"
)

func TestServerThatDiesIsExplained(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "tidegate")
	if err := os.WriteFile(binary, []byte("#!/bin/sh\necho cannot \"$1\" today >&2\nexit 3\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	err := run(t.Context(), binary, "127.0.0.1:0", 0, sandbox.Options{}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "exit status 3") ||
		!strings.Contains(err.Error(), "cannot serve today") {
		t.Fatalf("got %v, want the exit status and the log", err)
	}
}

func TestMissingBinarySaysHowToBuildIt(t *testing.T) {
	err := run(t.Context(), filepath.Join(t.TempDir(), "tidegate"), "", 0, sandbox.Options{}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "make build") {
		t.Fatalf("got %v", err)
	}
}

func TestTakenAddressIsRefused(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	if _, err := chooseAddress(listener.Addr().String()); err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Fatalf("got %v", err)
	}
}

func TestWelcomeSaysWhatIsMissingAndQuotesPaths(t *testing.T) {
	var out strings.Builder
	facts := welcomeFacts{URL: "http://127.0.0.1:1", Token: "a.b.c", Kubeconfig: "/my tmp/config"}
	if err := welcome.Execute(&out, facts); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"uncached", "export KUBECONFIG='/my tmp/config'\n", "'Authorization: Bearer a.b.c'"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "get pods") {
		t.Errorf("kubectl is offered although there is none:\n%s", &out)
	}
}
