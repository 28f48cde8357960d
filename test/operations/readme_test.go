package operations

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheCommandsOfTheREADMEAndOfTheDemoWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	welcome := startDemo(t, dir)
	exports := linesWith(t, welcome, "export ")
	inTerminal := func(script string) string {
		t.Helper()
		cmd := exec.Command("bash", "-euo", "pipefail", "-c", exports+script)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		return succeeds(t, cmd)
	}

	output := inTerminal(shellBlocks(t, "README.md", "Gate a deploy"))
	rig.WantWords(t, output, "Warning: ", `deployment "checkout" successfully rolled out`)
	output = inTerminal(shellBlocks(t, "README.md", "Start one over the API"))
	rig.WantWords(t, output, "AwaitingApproval", "Succeeded")

	// The README has used the demo's image, so the printed line gets another.
	setImage := strings.Replace(linesWith(t, welcome, " set image "), ":v2", ":v3", 1)
	rig.WantWords(t, inTerminal(setImage), "Warning: ", "checkout-")
}

// startDemo runs the demo as `make demo` does, in a folder that has bin/tidegate, and returns what it prints.
func startDemo(t *testing.T, dir string) (welcome string) {
	demo := filepath.Join(dir, "bin", "demo")
	succeeds(t, exec.Command("go", "build", "-C", root, "-o", demo, "./cmd/demo"))
	rig.Must(t, os.Symlink(binary(t), filepath.Join(dir, "bin", "tidegate")))
	output, err := os.Create(filepath.Join(dir, "output"))
	rig.Must(t, err)
	defer func() { _ = output.Close() }() // The child has its own copy.

	address, _ := freeAddress(t)
	cmd := exec.Command(demo, "--listen", address, "--tidegate", binary(t))
	cmd.Stdout = output
	cmd.Stderr = output
	process, err := sandbox.Run(cmd)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, process.Stop()) })
	rig.Eventually(t, "the demo", func() error {
		text, err := os.ReadFile(output.Name())
		rig.Must(t, err)
		welcome = string(text)
		return contains(welcome, "Ctrl-C stops everything")
	})
	return welcome
}

func linesWith(t *testing.T, text, part string) (lines string) {
	t.Helper()
	rig.Must(t, contains(text, part))
	for line := range strings.Lines(text) {
		if strings.Contains(line, part) {
			lines += line
		}
	}
	return lines
}
