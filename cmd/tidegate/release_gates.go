package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/target"
)

// releaseAll is release, and for a sidecar set also puts the pods that it has drained back in service.
// No server may come to do that, so it works for a set that is not held, and for one that is gone.
func (o releaseOptions) releaseAll(
	ctx context.Context, kube client.Client, namespace string, workload v1alpha1.Target, out io.Writer,
) error {
	released := o.release(ctx, kube, namespace, workload, out)
	gone := apierrors.IsNotFound(released) || meta.IsNoMatchError(released)
	if workload.Kind != v1alpha1.KindSidecarSet || (released != nil && !gone) {
		return released
	}

	set := client.ObjectKey{Namespace: namespace, Name: workload.Name}
	pods, err := target.ReleaseGates(ctx, kube, set, true)
	if err != nil || pods == 0 {
		return errors.Join(released, err)
	}
	_, err = fmt.Fprintf(out, "The readiness gate of %s keeps pods out of service: %d. "+
		"Once released, they serve even if a sidecar is still being replaced.\n", workload, pods)
	if err != nil || o.dryRun {
		return err
	}
	if !o.yes && !confirmed(out) {
		return errors.New("the gate stays closed")
	}
	pods, err = target.ReleaseGates(ctx, kube, set, false)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Pods whose gate was opened: %d.\n", pods)
	return err
}
