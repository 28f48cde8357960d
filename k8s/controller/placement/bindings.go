package placement

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// writeFailures collects what went wrong with the writes of one reconcile.
type writeFailures struct {
	// refused says, by cluster, why kube-apiserver refuses its binding.
	refused map[string]string
	// err leaves out the errors that only say that a read was stale, since a watch brings the next try.
	err error
}

// record takes the result of a write to a cluster's binding.
func (f *writeFailures) record(cluster string, err error) {
	if write.IsRefusal(err) {
		f.refused[cluster] = write.WithoutValues(err)
	}
	f.err = errors.Join(f.err, loop.Real(client.IgnoreAlreadyExists(err)))
}

// writeBindings makes all of a step's writes, also after one of them has failed.
func (c *reconciler) writeBindings(ctx context.Context, p *v1alpha1.Placement, step *plan.Step, failed *writeFailures) {
	for _, b := range step.Write {
		err := c.createOrUpdate(ctx, b)
		failed.record(b.Spec.Cluster, err)
	}
	for _, b := range step.Release {
		err := c.release(ctx, b, p)
		failed.record(b.Spec.Cluster, err)
	}
}

func (c *reconciler) createOrUpdate(ctx context.Context, b *v1alpha1.Binding) error {
	if b.UID == "" {
		return c.kube.Create(ctx, b)
	}
	return c.kube.Update(ctx, b)
}

// release deletes a binding, and says what it leaves in its cluster. P is nil if the placement is gone.
func (c *reconciler) release(ctx context.Context, b *v1alpha1.Binding, p *v1alpha1.Placement) error {
	if err := c.setFinalizer(ctx, b, controllerutil.RemoveFinalizer); err != nil {
		return err
	}
	if err := c.kube.Delete(ctx, b, client.Preconditions{UID: &b.UID}); client.IgnoreNotFound(err) != nil {
		return err
	}
	var left []string
	for _, object := range slices.Concat(b.Status.Kept, b.Status.Objects) {
		left = append(left, object.String())
	}
	if len(left) == 0 {
		return nil
	}
	log.FromContext(ctx).Info("Objects are left behind", "cluster", b.Spec.Cluster, "objects", left)
	if p != nil {
		note := fmt.Sprintf("Cluster %s keeps %s.", b.Spec.Cluster, strings.Join(left, ", "))
		c.events.Eventf(p, b, corev1.EventTypeWarning, "LeftBehind", "Release", "%.1000s", note)
	}
	return nil
}
