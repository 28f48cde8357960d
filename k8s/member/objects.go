package member

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FieldManager owns the fields that placements apply. It differs from that of rollouts, so where a member runs
// Tidegate too, its guard keeps a placement off a workload that a rollout holds.
const FieldManager = "tidegate-placement"

func (c *Connection) clientFor(s scope) dynamic.ResourceInterface {
	return c.objects.Resource(s.resource).Namespace(s.namespace)
}

// Get reads an object from the member. It returns nil if there is none.
func (c *Connection) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	object, err := c.clientFor(ref.scope).Get(ctx, ref.name, metav1.GetOptions{})
	return object, client.IgnoreNotFound(err)
}

// Apply applies an object server-side, and creates its namespace if that is missing.
func (c *Connection) Apply(
	ctx context.Context, ref Ref, object *unstructured.Unstructured, dryRun bool,
) (*unstructured.Unstructured, error) {
	options := metav1.ApplyOptions{FieldManager: FieldManager, Force: true}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	applied, err := c.clientFor(ref.scope).Apply(ctx, ref.name, object, options)
	if !isMissingNamespace(err) {
		return applied, err
	}
	if err := c.createNamespace(ctx, ref.namespace); err != nil {
		return nil, err
	}
	return c.clientFor(ref.scope).Apply(ctx, ref.name, object, options)
}

func isMissingNamespace(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) {
		return false
	}
	details := refusal.Status().Details
	return details != nil && details.Kind == "namespaces"
}

func (c *Connection) createNamespace(ctx context.Context, name string) error {
	namespace := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Namespace",
		"metadata":   map[string]any{"name": name},
	}}
	namespaces := c.objects.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	_, err := namespaces.Create(ctx, namespace, metav1.CreateOptions{FieldManager: FieldManager})
	return client.IgnoreAlreadyExists(err)
}

// KeepReplicas gives the object's spec.replicas a second owner, so that it keeps its value when FieldManager lets
// go of it.
func (c *Connection) KeepReplicas(ctx context.Context, ref Ref, live *unstructured.Unstructured) error {
	replicas, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "replicas")
	onlyReplicas := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": live.GetAPIVersion(),
		"kind":       live.GetKind(),
		"metadata":   map[string]any{"name": ref.name, "uid": string(live.GetUID())},
		"spec":       map[string]any{"replicas": replicas},
	}}
	options := metav1.ApplyOptions{FieldManager: FieldManager + "-replicas"}
	_, err := c.clientFor(ref.scope).Apply(ctx, ref.name, onlyReplicas, options)
	if apierrors.IsConflict(err) {
		return nil // Someone has just scaled it, and owns the field.
	}
	return err
}

// OwnsClaims reports whether Kubernetes would delete a PersistentVolumeClaim along with the object.
// The error is Forbidden if the credential may not list claims.
func (c *Connection) OwnsClaims(ctx context.Context, owner *unstructured.Unstructured) (bool, error) {
	claims := scope{corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), owner.GetNamespace()}
	list, err := c.clientFor(claims).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	for _, claim := range list.Items {
		for _, reference := range claim.GetOwnerReferences() {
			if reference.UID == owner.GetUID() {
				return true, nil
			}
		}
	}
	return false, nil
}

// Delete deletes this very object and, in the background, what it owns. A Job's pods would stay by default.
func (c *Connection) Delete(ctx context.Context, ref Ref, object *unstructured.Unstructured) error {
	options := metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(object.GetUID())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	err := c.clientFor(ref.scope).Delete(ctx, ref.name, options)
	return client.IgnoreNotFound(err)
}
