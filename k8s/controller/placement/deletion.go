package placement

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// keepsObjects is true after `kubectl delete --cascade=orphan`, and for a placement that only goes
// because its CRD does: removing Tidegate must not empty the members.
func (c *reconciler) keepsObjects(ctx context.Context, p *v1alpha1.Placement) (bool, error) {
	crd := metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
	}
	err := c.kube.Get(ctx, client.ObjectKey{Name: "placements." + v1alpha1.GroupVersion.Group}, &crd)
	return crd.DeletionTimestamp != nil || controllerutil.ContainsFinalizer(p, metav1.FinalizerOrphanDependents), err
}

// releaseOrphans frees the bindings of a placement that is gone, because someone has taken its finalizer off.
func (c *reconciler) releaseOrphans(ctx context.Context, key types.NamespacedName) error {
	c.revisions.forget(key)
	var bindings v1alpha1.BindingList
	ofPlacement := client.MatchingLabels{v1alpha1.LabelPlacement: key.Name}
	if err := c.cache.List(ctx, &bindings, client.InNamespace(key.Namespace), ofPlacement); err != nil {
		return err
	}
	var errs []error
	for i := range bindings.Items {
		b := &bindings.Items[i]
		if b.DeletionTimestamp == nil {
			continue // A binding that the garbage collector has not marked may be ahead of its placement in a restore.
		}
		err := c.release(ctx, b, nil)
		errs = append(errs, loop.Real(err))
	}
	return errors.Join(errs...)
}

// setFinalizer patches, because an update would rewrite the user's spec in our spelling.
func (c *reconciler) setFinalizer(
	ctx context.Context, object client.Object, change func(client.Object, string) bool,
) error {
	before := object.DeepCopyObject().(client.Object)
	changed := change(object, v1alpha1.PlacementFinalizer)
	if !changed {
		return nil
	}
	return c.kube.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
