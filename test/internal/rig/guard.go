package rig

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AwaitGuard returns once kube-apiserver enforces the admission policy, which it loads a moment after the install.
func (r *Rig) AwaitGuard() error {
	ctx := context.Background()
	held := Deployment("default", "guard-probe", "probe:v1", 0)
	held.Labels["tidegate.dev/hold"] = "probe"
	if err := r.Kube.Create(ctx, held); err != nil {
		return err
	}
	err := poll(ctx, func() error {
		paused := held.DeepCopy()
		paused.Spec.Paused = true
		if err := r.Kube.Patch(ctx, paused, client.MergeFrom(held), client.DryRunAll); !apierrors.IsForbidden(err) {
			return errors.Join(errors.New("a held Deployment can be changed"), err)
		}
		return nil
	})
	return errors.Join(err, r.Kube.Delete(ctx, held))
}
