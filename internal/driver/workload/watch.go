package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// WatchWithPods is driver.Driver's Watch for a workload of the given kind that owns its pods itself.
func (d Driver) WatchWithPods(
	ctx context.Context, informers cache.Cache, kind v1alpha1.TargetKind, changed watch.Changed,
) error {
	report := func(object client.Object) {
		if _, isPod := object.(*corev1.Pod); !isPod {
			changed(client.ObjectKeyFromObject(object), 0)
		} else if owner := metav1.GetControllerOfNoCopy(object); owner != nil && owner.Kind == string(kind) {
			changed(client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}, 0)
		}
	}
	return watch.OnChange(ctx, informers, report, d.Type.New(), &corev1.Pod{})
}
