package operations

import (
	"errors"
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

	output = inTerminal(linesWith(t, linesWith(t, welcome, "bin/tidegate "), "proxy-v2"))
	rig.WantWords(t, output, "waits for approval", "Every node of DaemonSet proxy")

	tryTheDemosRules(t, linesWith(t, linesWith(t, welcome, "bin/tidegate "), "payments"), inTerminal)

	output = inTerminal(linesWith(t, welcome, "bin/tidegate group "))
	rig.WantWords(t, output, "deployment/indexer", "waits for approval", "search-v2 Succeeded, 5/5 ready")

	output = inTerminal(linesWith(t, linesWith(t, welcome, "catalog"), " -n shop "))
	rig.WantWords(t, output, "weight 5%", "weight: 95", "catalog-v2 Succeeded")
}

func tryTheDemosRules(t *testing.T, script string, inTerminal func(string) string) {
	lines := strings.Split(strings.TrimSpace(script), "\n")
	if len(lines) != 6 {
		t.Fatalf("the demo prints other lines about its rules:\n%s", script)
	}
	refused := func(line string) string { return inTerminal(line + " 2>&1 && exit 1 || true") }
	rig.WantWords(t, refused(lines[0]), "RolloutPolicy shop/audited, rule requirePlan")
	inTerminal(lines[1])
	rig.WantWords(t, inTerminal(lines[2]), "waits for approval")
	rig.WantWords(t, refused(lines[3]), "rule approvers", "demo created the rollout")
	rig.WantWords(t, inTerminal(lines[4]), "Succeeded")
	rig.Eventually(t, "the approval in the history", func() error {
		history := inTerminal(lines[5])
		return errors.Join(
			contains(history, "Fix the rounding"),
			contains(history, " approver "),
			contains(history, "The canary is healthy"),
		)
	})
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
