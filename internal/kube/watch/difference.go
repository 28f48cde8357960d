package watch

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OnDifference calls notify with each object of one type that is added or deleted, or that changes in a way that
// differs reports.
func OnDifference(
	ctx context.Context,
	informers cache.Cache,
	of client.Object,
	differs func(before, after client.Object) bool,
	notify func(client.Object),
) error {
	return subscribe(ctx, informers, of, func(before, after client.Object) {
		switch {
		case after == nil:
			notify(before)
		case before == nil || differs(before, after):
			notify(after)
		}
	})
}
