package rig

import (
	"os/exec"
	"testing"
)

// Release runs `tidegate release`, which must succeed, and returns what it has printed. The target is KIND/NAME.
func (r *Rig) Release(t testing.TB, namespace, target string, flags ...string) string {
	t.Helper()
	args := []string{"release", namespace + "/" + target, "--kubeconfig", r.Sandbox.Kubeconfig()}
	return Tidegate(t, append(args, flags...)...)
}

// Tidegate runs the binary, which must succeed, and returns what it has printed.
func Tidegate(t testing.TB, args ...string) string {
	t.Helper()
	binary, err := Binary()
	Must(t, err)
	output, err := exec.CommandContext(t.Context(), binary, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}
