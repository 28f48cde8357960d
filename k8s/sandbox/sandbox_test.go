//go:build linux

package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
)

// deploy creates a Deployment in a new namespace and waits until all its pods are available.
func deploy(t testing.TB, s *Sandbox, replicas int32) (namespace string) {
	t.Helper()
	client, namespace := newNamespace(t, s)
	labels := map[string]string{"app": "web"}
	deployments := client.AppsV1().Deployments(namespace)
	created, err := deployments.Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec("web")},
		},
	}, metav1.CreateOptions{})
	check(t, err)
	await(
		t,
		watchFrom(t, deployments, created.ResourceVersion),
		"available pods",
		func(d *appsv1.Deployment, _ watch.EventType) bool {
			return d.Status.AvailableReplicas == replicas
		},
	)
	return namespace
}

func TestUnknownVersionOrGateIsNamed(t *testing.T) {
	t.Parallel()
	for want, options := range map[string]Options{
		`no Kubernetes "1.29"`:                  {Kubernetes: "1.29"},
		"unrecognized feature gate: NoSuchGate": {FeatureGates: "NoSuchGate=true"},
	} {
		s, err := Start(t.Context(), options)
		if err == nil {
			check(t, s.Stop())
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSecondSandboxIsSeparateAndSurvivesRestarts(t *testing.T) {
	t.Parallel()
	s, err := Start(t.Context(), Options{})
	check(t, err)
	t.Cleanup(func() { check(t, s.Stop()) })
	namespace := deploy(t, s, 2)
	_, err = kubernetes.NewForConfigOrDie(common.Config()).CoreV1().Namespaces().
		Get(t.Context(), namespace, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		t.Errorf("looking for its namespace in the other sandbox: %v", err)
	}

	check(t, s.APIServer().Kill())
	check(t, s.APIServer().Restart(t.Context()))
	check(t, s.ControllerManager().Restart(t.Context()))
	_, err = kubernetes.NewForConfigOrDie(s.Config()).AppsV1().Deployments(namespace).
		Get(t.Context(), "web", metav1.GetOptions{})
	check(t, err)
	deploy(t, s, 2)

	check(t, s.ControllerManager().Suspend())
	newPod(t, s, podSpec("web")).expect(nil, ready) // a new namespace needs no controller

	programs := programsOf(t, s.Dir())
	check(t, s.Stop())
	awaitExits(t, programs)
	if _, err := os.Stat(s.Dir()); !os.IsNotExist(err) {
		t.Errorf("after Stop, %s: %v", s.Dir(), err)
	}
}

func TestAuditLogTellsCallersApart(t *testing.T) {
	t.Parallel()
	kubectl, err := Program(t.Context(), "kubectl", nil)
	check(t, err)
	kubeconfig, err := common.KubeconfigFor("alice")
	check(t, err)
	cmd := exec.CommandContext(t.Context(), kubectl, "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir(),
		"get", "nodes")
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "Ready") {
		t.Fatalf("kubectl: %v: %s", err, output)
	}
	// kubectl's earlier discovery calls are in the log by now, even if its last call is not.
	log, err := os.ReadFile(common.AuditLog())
	check(t, err)
	for line := range strings.Lines(string(log)) {
		var event struct {
			Level, Stage string
			User         struct{ Username string }
		}
		check(t, json.Unmarshal([]byte(line), &event))
		if event.Level != "Metadata" || event.Stage != "ResponseComplete" {
			t.Fatalf("unexpected event: %s", line)
		}
		if event.User.Username == "alice" {
			return
		}
	}
	t.Error("the audit log does not name alice")
}

// onlyOnPath leaves nothing to install with, and nothing that would be downloaded.
func onlyOnPath(t *testing.T, scripts map[string]string) {
	t.Helper()
	bin := t.TempDir()
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager"} {
		if script, ok := scripts[name]; ok {
			check(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755))
			continue
		}
		path, err := Program(t.Context(), name, nil)
		check(t, err)
		check(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	t.Setenv("PATH", bin)
	t.Setenv("TIDEGATE_CACHE_DIR", t.TempDir())
}

func TestWithoutRedisOrTheFsyncFlag(t *testing.T) {
	etcd, err := Program(t.Context(), "etcd", nil)
	check(t, err)
	onlyOnPath(t, map[string]string{"etcd": fmt.Sprintf(`[ "$1" != --unsafe-no-fsync ] && exec %q "$@"`, etcd)})
	if _, err := Start(t.Context(), Options{}); err == nil ||
		!strings.Contains(err.Error(), "apt install redis-server") {
		t.Fatalf("got %v, want what to install", err)
	}
	var log strings.Builder
	s, err := Start(t.Context(), Options{RedisOptional: true, Log: &log})
	check(t, err)
	check(t, s.Stop())
	if s.RedisURL() != "" || !strings.Contains(log.String(), "without Redis") {
		t.Errorf("RedisURL is %q, and the log:\n%s", s.RedisURL(), &log)
	}
	if _, err := os.Stat(s.dir.tmpfsTwin()); !os.IsNotExist(err) {
		t.Errorf("after Stop, etcd's data: %v", err)
	}
}

func TestFailedStartShowsTheLogAndLeavesNothing(t *testing.T) {
	onlyOnPath(t, map[string]string{"kube-apiserver": "echo no such flag >&2; exit 2"})
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	_, err := Start(t.Context(), Options{RedisOptional: true})
	if err == nil || !strings.Contains(err.Error(), "kube-apiserver did not start: exit status 2") ||
		!strings.Contains(err.Error(), "no such flag") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 || len(programsOf(t, temp)) > 0 {
		t.Errorf("left behind: %v, or a program", left)
	}
}

// BenchmarkPods takes Deployments of 1,000 pods from creation to available, one after another.
func BenchmarkPods(b *testing.B) {
	const replicas = 1000
	s, err := Start(b.Context(), Options{})
	check(b, err)
	b.Cleanup(func() { check(b, s.Stop()) })
	for b.Loop() {
		deploy(b, s, replicas)
	}
	b.ReportMetric(float64(b.N*replicas)/b.Elapsed().Seconds(), "pods/s")
}
