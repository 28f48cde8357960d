package api

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// shell returns a command in which tidegate and the variables that the manual uses are at hand.
func (s *site) shell(script string) *exec.Cmd {
	binary, err := rig.Binary()
	rig.Must(s.t, err)
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = s.t.TempDir()
	cmd.Env = []string{
		"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
		"TERM=xterm",
		"TIDEGATE_URL=" + server.URL,
		"TIDEGATE_TOKEN=" + s.Token("ci", s.namespace+"=admin"),
		"TIDEGATE_NAMESPACE=" + s.namespace,
	}
	return cmd
}

func (s *site) cli(code int, words, args string) string {
	s.t.Helper()
	cmd := s.shell("tidegate " + args)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), words) {
		s.t.Fatalf("tidegate %s: want exit code %d and %q, got %d:\n%s",
			args, code, words, cmd.ProcessState.ExitCode(), output)
	}
	return string(output)
}

func TestTheCLISteersARollout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.cli(0, "nothing was stored", "rollout start deployment/web --name r --image app=web:v9 --dry-run --watch")
	s.cli(0, "app: web:v1 -> web:v2", "rollout start deployment/web --name r --image app=web:v2 --batches 1:pause,100%")
	s.admin.Rollout(t, s.namespace, "r").AwaitGate(0)
	s.cli(5, "goes on", "rollout status r --timeout 1s")
	s.cli(1, "CONFLICT: batches[0] has started", "rollout resize r --batches 2,100%")
	s.cli(1, "has changed since", "rollout pause r --if-version 1")
	s.cli(0, "2:1s:pause", "rollout resize r --batches '1:pause, 2:1s:pause'")
	s.cli(0, "deployment/web  Paused", "rollout list --phase Paused")
	s.cli(0, "r\n:4", "__complete rollout resume ''")
	s.cli(0, "batch 1", "rollout resume r --batch 0")
	if lines := s.cli(0, "r Succeeded, 3/3 ready", "rollout promote r --watch"); strings.Contains(lines, "\x1b") {
		t.Errorf("a log gets %q", lines)
	}
	var undo store.Rollout
	rig.Must(t, json.Unmarshal([]byte(s.cli(0, "undoOf", "rollout undo r --batches 1:pause -o json")), &undo))
	s.cli(2, "RolledBack", "rollout abort --watch "+undo.Name)

	again := "rollout start deployment/web --name r --image app=web:v2 --batches 1:pause,100% --watch"
	s.cli(0, "made before", again)
	s.cli(0, "Succeeded", "rollout undo r --watch")
	s.cli(1, "has had web:v1 since", again)

	s.cli(4, "retry or abort",
		"rollout start deploy/web --name bad --image app=web:never-ready --progress-deadline 3s -w")
	s.cli(4, "Rolling", "rollout retry bad -w")
	// script gives it a terminal.
	drawn, _ := s.shell(`script -qec 'stty cols 100; tidegate rollout abort bad --watch' /dev/null`).CombinedOutput()
	rig.WantWords(t, string(drawn), "[....................]", "A\x1b[J", "RolledBack")

	s.cli(0, "", "rollout start deploy/web --name lost --image app=web:v3 --batches 1:pause")
	s.admin.Rollout(t, s.namespace, "lost").AwaitGate(0)
	rig.Must(t, s.Kube.Delete(t.Context(), rig.Deployment(s.namespace, "web", "", 0)))
	s.cli(3, "was deleted", "rollout status lost --watch")

	for args, want := range map[string]string{
		"rollout start web --image app=web:v2":    "deployment/NAME",
		"rollout start deploy/web --image web:v2": "CONTAINER=IMAGE",
		"rollout start -f missing.yaml":           "missing.yaml: no such file",
		"rollout status nothing":                  "NOT_FOUND",
		"rollout abort r --if-version ''":         "is empty",
		"rollout status":                          "usage:",
		"rollout stauts r":                        "unknown command",
		"rollout list -o yaml":                    "text or json",
		"rollout list --token a.b.c":              "UNAUTHENTICATED",
	} {
		s.cli(1, want, args)
	}
}

func TestTheCLITakesFilesAndShowsSidecarsAndPools(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	manifest := save(
		t,
		"my rollout.yml",
		[]byte("\ufeffapiVersion: tidegate.dev/v1alpha1\r\nkind: Rollout\r\nmetadata: {name: r}\r\nspec:\r\n"+
			"  target: {kind: Deployment, name: web}\r\n  images: {app: 'web:v2'}\r\n"+
			"  batches: [{replicas: '2'}, {replicas: 80 %}]\r\n"),
	)
	rig.WantWords(t, s.cli(0, "/r of deployment/web", "rollout start --dry-run --image app=web:v3 -f '"+manifest+"'"),
		"web:v3", "0/2", "80%")
	s.cli(1, "not a StandbyPool", "pool apply -f '"+manifest+"'")
	s.cli(1, "batchs: there is no such field", "rollout start deploy/web -f - <<<'batchs: []'")

	s.cli(0, "agent", "sidecars apply agent -f "+save(t, "agent.json",
		[]byte(strings.Replace(agent, "bare", "web", 1))))
	rig.WantWords(t, s.cli(0, "web-", "sidecars pods agent --state Normal"), "NotInjected")
	s.cli(0, "0/3", "sidecars list")
	s.cli(0, "/1", "pool resize warm 1 --deployment web")
	s.cli(0, "CloneSet/shop", "pool resize clones 1 --cloneset shop")
	s.cli(0, "clones", "pool delete clones")
	s.cli(0, `"replicas": 2`, "pool resize warm 2 -o json")
	s.cli(0, "warm", "pool delete warm")
}

func TestTheRecipesWork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	manual, err := os.ReadFile("../../docs/api.md")
	rig.Must(t, err)
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		script += block[1]
	}
	ours := strings.NewReplacer("namespaces/shop", "namespaces/"+s.namespace, `"shop"`, `"`+s.namespace+`"`)
	script = ours.Replace(script)
	output, err := s.shell(script).CombinedOutput()
	if err != nil || strings.Contains(string(output), `"errors"`) {
		t.Fatalf("%v\n%s", err, output)
	}
	// What a recipe's comment quotes must come out, in that order.
	quotes, rest := regexp.MustCompile("(?m)# prints (.*)$").FindAllStringSubmatch(script, -1), string(output)
	for _, quote := range quotes {
		var found bool
		_, rest, found = strings.Cut(rest, quote[1])
		if !found {
			t.Fatalf("%s is missing from its place in:\n%s", quote[1], output)
		}
	}
	if len(quotes) < 5 {
		t.Errorf("the manual has only %d recipes", len(quotes))
	}
}
