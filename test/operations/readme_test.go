package operations

import (
	"errors"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheCommandsOfTheManualAndOfTheDemoWork(t *testing.T) {
	t.Parallel()
	d := startDemo(t)
	// The rollout of checkout mostly waits for its bake, and nothing else rolls that workload out.
	t.Run("checkout", func(t *testing.T) {
		t.Parallel()
		gateADeploy(t, d)
	})
	t.Run("the other workloads", func(t *testing.T) {
		t.Parallel()
		followTheTutorial(t, d)
		tryTheReference(t, d)
		tryTheDemosKinds(t, d)
		tryTheDemosRules(t, d)
		d.run(t, "kubectl get clusterroles tidegate-view tidegate-edit tidegate-admin")
	})
}

func gateADeploy(t *testing.T, d *demo) {
	output := d.run(t, shellBlocks(t, "README.md", "Gate a deploy"))
	rig.WantWords(t, output, "Warning: ", `deployment "checkout" successfully rolled out`)

	// The README has used the demo's image, so the printed line gets another.
	setImage := strings.Replace(linesWith(t, d.welcome, " set image "), ":v2", ":v3", 1)
	rig.WantWords(t, d.run(t, setImage), "Warning: ", "checkout-")
}

func tryTheDemosKinds(t *testing.T, d *demo) {
	output := d.run(t, linesWith(t, linesWith(t, d.welcome, "bin/tidegate "), "proxy-v2"))
	rig.WantWords(t, output, "waits for approval", "Every node of DaemonSet proxy")

	output = d.run(t, linesWith(t, d.welcome, "bin/tidegate group "))
	rig.WantWords(t, output, "deployment/indexer", "waits for approval", "search-v2 Succeeded, 5/5 ready")

	output = d.run(t, linesWith(t, linesWith(t, d.welcome, "catalog"), " -n shop "))
	rig.WantWords(t, output, "weight 5%", "weight: 95", "catalog-v2 Succeeded")
}

func tryTheDemosRules(t *testing.T, d *demo) {
	script := linesWith(t, linesWith(t, d.welcome, "bin/tidegate "), "payments")
	lines := strings.Split(strings.TrimSpace(script), "\n")
	if len(lines) != 6 {
		t.Fatalf("the demo prints other lines about its rules:\n%s", script)
	}
	refused := func(line string) string { return d.run(t, line+" 2>&1 && exit 1 || true") }
	rig.WantWords(t, refused(lines[0]), "RolloutPolicy shop/audited, rule requirePlan")
	d.run(t, lines[1])
	rig.WantWords(t, d.run(t, lines[2]), "waits for approval")
	rig.WantWords(t, refused(lines[3]), "rule approvers", "demo created the rollout")
	rig.WantWords(t, d.run(t, lines[4]), "Succeeded")
	rig.Eventually(t, "the approval in the history", func() error {
		history := d.run(t, lines[5])
		return errors.Join(
			contains(history, "Fix the rounding"),
			contains(history, " approver "),
			contains(history, "The canary is healthy"),
		)
	})
}
