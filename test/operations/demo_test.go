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

// demo is a running demo. Welcome is what it has printed, and exports are the lines of that which set up a terminal.
type demo struct{ dir, welcome, exports string }

// startDemo runs the demo as `make demo` does, in a folder that has bin/tidegate.
func startDemo(t *testing.T) *demo {
	dir := t.TempDir()
	program := filepath.Join(dir, "bin", "demo")
	succeeds(t, exec.Command("go", "build", "-C", root, "-o", program, "./cmd/demo"))
	rig.Must(t, os.Symlink(binary(t), filepath.Join(dir, "bin", "tidegate")))
	output, err := os.Create(filepath.Join(dir, "output"))
	rig.Must(t, err)
	defer func() { _ = output.Close() }() // The child has its own copy.

	address, _ := freeAddress(t)
	cmd := exec.Command(program, "--listen", address, "--tidegate", binary(t))
	cmd.Stdout = output
	cmd.Stderr = output
	process, err := sandbox.Run(cmd)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, process.Stop()) })
	var welcome string
	rig.Eventually(t, "the demo", func() error {
		text, err := os.ReadFile(output.Name())
		rig.Must(t, err)
		welcome = string(text)
		return contains(welcome, "Ctrl-C stops everything")
	})
	return &demo{dir: dir, welcome: welcome, exports: linesWith(t, welcome, "export ")}
}

// shell returns a script as it runs in a terminal that is set up as the demo says.
func (d *demo) shell(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", d.exports+script)
	cmd.Dir = d.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir}
	return cmd
}

// run returns the output of a script that must succeed.
func (d *demo) run(t *testing.T, script string) string {
	t.Helper()
	return succeeds(t, d.shell(script))
}

// api returns a client with the token that the demo prints.
func (d *demo) api(t *testing.T) *rig.Client {
	server := rig.Server{URL: d.run(t, `printf %s "$TIDEGATE_URL"`)}
	return server.As(d.run(t, `printf %s "$TIDEGATE_TOKEN"`))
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
