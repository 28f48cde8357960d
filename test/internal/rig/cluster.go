package rig

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kubectl runs kubectl as an administrator. The output holds stdout and stderr, and so does an error.
func (r *Rig) Kubectl(args ...string) (output string, err error) { return r.KubectlStdin("", args...) }

// KubectlStdin is Kubectl with standard input.
func (r *Rig) KubectlStdin(stdin string, args ...string) (output string, err error) {
	path, err := r.Sandbox.Kubectl(context.Background())
	if err != nil {
		return "", err
	}
	cmd := exec.Command(path, append([]string{
		"--kubeconfig", r.Sandbox.Kubeconfig(), "--cache-dir", filepath.Join(r.Sandbox.Dir(), "kubectl-cache"),
	}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	text, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, text)
	}
	return string(text), err
}

// Namespace returns the name of a fresh namespace that has its default ServiceAccount.
func (r *Rig) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	r.Create(t, namespace)
	// kube-controller-manager makes the same account, but a test may have suspended it.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}}
	Must(t, client.IgnoreAlreadyExists(r.Kube.Create(t.Context(), account)))
	return namespace.Name
}

// Create stores the object, and leaves it as kube-apiserver returned it.
func (r *Rig) Create(t testing.TB, object client.Object) {
	t.Helper()
	Must(t, r.Kube.Create(t.Context(), object))
}

// Apply stores manifests by a server-side apply, as the field manager kubectl.
func (r *Rig) Apply(t testing.TB, namespace, manifests string) {
	t.Helper()
	_, err := r.KubectlStdin(manifests, "apply", "--server-side", "--namespace", namespace, "--filename", "-")
	Must(t, err)
}
