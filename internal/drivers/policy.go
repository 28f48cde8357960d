package drivers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// PolicyOf returns the policy of a target. It is nil for one that has none, is missing or is no workload.
func PolicyOf(
	ctx context.Context, from client.Reader, namespace string, target v1alpha1.Target, systemNamespace string,
) (*v1alpha1.RolloutPolicy, error) {
	d, isWorkload := WorkloadOf(target.Kind)
	if !isWorkload {
		return nil, nil
	}
	scope, err := policies.Load(ctx, from, namespace, systemNamespace)
	if err != nil || len(scope) == 0 {
		return nil, err
	}
	object := d.Type.New()
	err = from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: target.Name}, object, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return scope.For(object.GetLabels()), nil
}

// NotePolicy tells a snapshot that is about to take a workload whether its policy leaves the template to others.
func NotePolicy(ctx context.Context, from client.Reader, snapshot driver.Snapshot, systemNamespace string) error {
	s, isWorkload := snapshot.(*workload.Snapshot)
	if !isWorkload || s.Object == nil || !s.IsAboutToTake() {
		return nil
	}
	scope, err := policies.Load(ctx, from, s.Object.GetNamespace(), systemNamespace)
	policy := scope.For(s.Object.GetLabels())
	s.Intercepted = policy != nil && policy.Spec.OnTemplateChange == v1alpha1.TemplateChangeRollout
	return err
}
