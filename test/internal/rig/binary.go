package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Binary returns the path of tidegate: $TIDEGATE_TEST_BINARY, else one that is built on the first call.
func Binary() (string, error) {
	if path := os.Getenv("TIDEGATE_TEST_BINARY"); path != "" {
		return path, nil
	}
	return build()
}

// build puts the binary beside the test's own, in the folder that `go test` removes however the test ends.
var build = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), "tidegate")
	cmd := exec.Command("go", "build", "-o", path, "./cmd/tidegate")
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tidegate: %w\n%s", err, output)
	}
	return path, nil
})

// Root returns the root of the source tree.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the tests must run inside the source tree")
}
