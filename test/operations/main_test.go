// Package operations installs, breaks, watches and removes Tidegate as a platform team would.
package operations

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const root = "../.."

var spare = rig.NewPool(1)

func TestMain(m *testing.M) {
	rig.Main(m, func(r *rig.Rig) error { return r.Install() })
}

// start makes a Deployment of 3 pods and a rollout, both called name, whose first batch has a gate.
func start(t *testing.T, r *rig.Rig, api *rig.Client, namespace, name, image string, more ...string) *rig.Rollout {
	t.Helper()
	r.CreateReady(t, rig.Deployment(namespace, name, "web:v1", 3))
	body := fmt.Sprintf("{name: %s, target: {kind: Deployment, name: %[1]s}, images: {app: %q}, "+
		"batches: [{replicas: 1, pause: true}], %s}", name, image, strings.Join(more, ", "))
	return api.Start(t, namespace, body)
}

func rollsOut(t *testing.T, r *rig.Rig, api *rig.Client) {
	t.Helper()
	rollout := start(t, r, api, r.Namespace(t), "web", "web:v2")
	rollout.AwaitGate(0)
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
}

// run starts a pod of the chart, which ends with the test.
func run(t *testing.T, r *rig.Rig, role string, args ...string) *rig.Server {
	t.Helper()
	server, err := r.Run(role, args...)
	rig.Must(t, err)
	t.Cleanup(server.Kill)
	return server
}

func program(t *testing.T, name string) string {
	t.Helper()
	path, err := sandbox.Program(t.Context(), name, nil)
	rig.Must(t, err)
	return path
}

func binary(t *testing.T) string {
	t.Helper()
	path, err := rig.Binary()
	rig.Must(t, err)
	return path
}

func succeeds(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func kubectl(t *testing.T, r *rig.Rig, args string) string {
	t.Helper()
	output, err := r.Kubectl(strings.Fields(args)...)
	rig.Must(t, err)
	return output
}

// shellBlocks returns the commands of one section of a page.
func shellBlocks(t *testing.T, page, heading string) (script string) {
	t.Helper()
	manual, err := os.ReadFile(filepath.Join(root, page))
	rig.Must(t, err)
	_, section, _ := strings.Cut(string(manual), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for _, block := range strings.Split(section, "```sh\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		script += block
	}
	if script == "" {
		t.Fatalf("the section %q has no commands", heading)
	}
	return script
}

// followDocs runs the commands of one section of the manual, from the root of the source tree.
func followDocs(t *testing.T, r *rig.Rig, heading string, variables ...string) string {
	t.Helper()
	return runScript(t, r, shellBlocks(t, "docs/operations.md", heading), variables...)
}

func runScript(t *testing.T, r *rig.Rig, script string, variables ...string) string {
	t.Helper()
	tools := t.TempDir()
	programs := map[string]string{"helm": program(t, "helm"), "kubectl": program(t, "kubectl"), "tidegate": binary(t)}
	for name, path := range programs {
		rig.Must(t, os.Symlink(path, filepath.Join(tools, name)))
	}
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = root, []string{
		"PATH=" + tools + ":" + os.Getenv("PATH"),
		"HOME=" + t.TempDir(),
		"KUBECONFIG=" + r.Sandbox.Kubeconfig(),
		"IMAGE=example/tidegate",
		"VERSION=v1",
	}
	cmd.Env = append(cmd.Env, variables...)
	return succeeds(t, cmd)
}

// awaitPods waits until the namespace has just so many pods of each image, all ready.
func awaitPods(t *testing.T, r *rig.Rig, namespace, want string) {
	t.Helper()
	rig.Eventually(t, "the pods "+want, func() error {
		counts := map[string]int{}
		for _, pod := range r.Pods(t, namespace) {
			counts[imageOf(pod)]++
			if !rig.IsReady(pod) {
				return fmt.Errorf("%s is not ready", pod.Name)
			}
		}
		if got := fmt.Sprint(counts); got != "map["+want+"]" {
			return fmt.Errorf("they are %s", got)
		}
		return nil
	})
}

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func freeAddress(t *testing.T) (address, port string) {
	t.Helper()
	n, err := sandbox.FreePort()
	rig.Must(t, err)
	return fmt.Sprint("127.0.0.1:", n), fmt.Sprint(n)
}

func startRedis(t *testing.T, args ...string) *sandbox.Process {
	t.Helper()
	cmd := exec.Command(program(t, "redis-server"), append(args, "--bind", "127.0.0.1")...)
	cmd.Dir = t.TempDir()
	process, err := sandbox.Run(cmd)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, process.Kill()) })
	return process
}

func contains(text, part string) error {
	if !strings.Contains(text, part) {
		return fmt.Errorf("there is no %q in %s", part, text)
	}
	return nil
}

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	rig.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
