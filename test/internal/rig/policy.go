package rig

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// ApplyPolicy applies a RolloutPolicy with a spec in YAML's flow style, and returns once it is ready.
func (r *Rig) ApplyPolicy(t testing.TB, namespace, name, spec string) {
	t.Helper()
	_, err := r.KubectlStdin(PolicyManifest(name, spec), "apply", "--namespace", namespace, "--filename", "-")
	Must(t, err)
	Eventually(t, "policy "+name, func() error {
		policy := r.Policy(t, namespace, name)
		ready := condition.At(policy.Status.Conditions, v1alpha1.ConditionReady, policy.Generation)
		if ready.Status != metav1.ConditionTrue {
			return fmt.Errorf("it is not ready: %s", ready.Message)
		}
		return nil
	})
}

// PolicyManifest returns a RolloutPolicy with a spec in YAML's flow style.
func PolicyManifest(name, spec string) string {
	const format = "apiVersion: tidegate.dev/v1alpha1\nkind: RolloutPolicy\nmetadata: {name: %s}\nspec: %s\n"
	return fmt.Sprintf(format, name, spec)
}

// Policy reads a RolloutPolicy.
func (r *Rig) Policy(t testing.TB, namespace, name string) *v1alpha1.RolloutPolicy {
	t.Helper()
	var policy v1alpha1.RolloutPolicy
	Must(t, r.Kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &policy))
	return &policy
}

// Holder returns the name of the rollout that holds a workload such as deployment/web, once that rollout is stored.
func (r *Rig) Holder(t testing.TB, namespace, workload string) string {
	t.Helper()
	const heldBy = `jsonpath={.metadata.annotations.tidegate\.dev/held-by}`
	name, err := r.Kubectl("get", workload, "--namespace", namespace, "--output", heldBy)
	Must(t, err)
	if name == "" {
		t.Fatalf("no rollout holds %s", workload)
	}
	Eventually(t, "rollout "+name, func() error {
		return r.Kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &v1alpha1.Rollout{})
	})
	return name
}
