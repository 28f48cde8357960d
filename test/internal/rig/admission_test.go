package rig_test

import (
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"tidegate.dev/tidegate/test/internal/rig"
)

// Tests of the product under these webhooks would pass in vain if the webhooks did nothing.
func TestWebhooksAndPoliciesActInTheirNamespaceOnly(t *testing.T) {
	r := rig.Shared()
	namespace, other := r.Namespace(t), r.Namespace(t)
	r.MirrorImages(t, namespace)
	r.PinDigests(t, namespace)
	r.InjectProxy(t, namespace, map[string]string{"app": "web"})
	r.Deny(t, namespace, "apps", "deployments", "object != null && object.spec.replicas > 5", "too many")

	for _, c := range []struct {
		namespace, name string
		images          []string
		gates           int
	}{
		{namespace, "web", []string{rig.Mirrored(rig.Pinned("app:v1")), rig.Mirrored(rig.ProxyImage)}, 1},
		{namespace, "worker", []string{rig.Mirrored(rig.Pinned("app:v1"))}, 0},
		{other, "web", []string{"app:v1"}, 0},
	} {
		r.CreateReady(t, rig.Deployment(c.namespace, c.name, "app:v1", 1))
		pods := r.Pods(t, c.namespace)
		spec := pods[len(pods)-1].Spec
		var images []string
		for _, container := range spec.Containers {
			images = append(images, container.Image)
		}
		if !slices.Equal(images, c.images) || len(spec.ReadinessGates) != c.gates {
			t.Errorf("got %v with the gates %v, want %+v", images, spec.ReadinessGates, c)
		}
	}

	if err := r.Kube.Create(t.Context(), rig.Deployment(namespace, "big", "app:v1", 6)); !apierrors.IsForbidden(err) {
		t.Errorf("got %v, want the policy's refusal", err)
	}
	r.Create(t, rig.Deployment(other, "big", "app:v1", 6))
}
