package rig

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// Kubectl runs kubectl as an administrator. The output holds stdout and stderr, and so does an error.
func (r *Rig) Kubectl(args ...string) (output string, err error) { return r.KubectlStdin("", args...) }

// KubectlStdin is Kubectl with standard input.
func (r *Rig) KubectlStdin(stdin string, args ...string) (output string, err error) {
	path, err := sandbox.Program(context.Background(), "kubectl", nil)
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

// InstallCRDs applies deploy/crds and returns once Kube can use them. It is for tests that run no server.
func (r *Rig) InstallCRDs() error {
	root, err := Root()
	if err != nil {
		return err
	}
	if _, err := r.Kubectl("apply", "--server-side", "--force-conflicts", "-f", filepath.Join(root, "deploy", "crds")); err != nil {
		return err
	}
	return r.AwaitCRDs()
}

// AwaitCRDs returns once every CRD is served.
func (r *Rig) AwaitCRDs() error {
	ctx := context.Background()
	return poll(ctx, func() error {
		var crds apiextensionsv1.CustomResourceDefinitionList
		if err := r.Kube.List(ctx, &crds); err != nil {
			return err
		}
		for i := range crds.Items {
			if err := r.served(ctx, &crds.Items[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// served also lists the kind, because discovery learns of a CRD some time after it is established.
func (r *Rig) served(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	if !slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
		return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
	}) {
		return fmt.Errorf("%s is not established", crd.Name)
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.ListKind})
	return r.Kube.List(ctx, &list, client.Limit(1))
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
