package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// Node returns a command of Node.js, such as npx, that runs in web/ with its packages.
func Node(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	npm, err := sandbox.Program(t.Context(), "npm", nil)
	Must(t, err)
	root, err := Root()
	Must(t, err)
	if _, err := os.Stat(filepath.Join(root, "web", "node_modules")); err != nil {
		t.Fatal("the packages of web/ are missing; run make build")
	}
	cmd := exec.Command("env", append([]string{name}, args...)...)
	cmd.Dir = filepath.Join(root, "web")
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(npm)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}
