package workload

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
)

// WatchWithPods is driver.Driver's Watch for a workload that owns its pods itself. Owned has the other types of its
// objects that Gather reads.
func (d Driver) WatchWithPods(
	ctx context.Context, informers cache.Cache, changed watch.Changed, owned ...client.Object,
) error {
	report := func(object client.Object) { changed(client.ObjectKeyFromObject(object), 0) }
	reportOwner := func(object client.Object) {
		if owner, found := read.OwnerKey(object, string(d.Kind())); found {
			changed(owner, 0)
		}
	}
	return errors.Join(
		watch.OnChange(ctx, informers, report, d.Type.New()),
		watch.OnChange(ctx, informers, reportOwner, append(owned, &corev1.Pod{})...),
	)
}
