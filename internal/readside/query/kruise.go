package query

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// KruisePods returns a page of a namespace's pods that an OpenKruise set has injected. They are not cached.
func (r *Reader) KruisePods(
	ctx context.Context, namespace, name string, q Query, filter entry.SidecarFilter,
) (store.Page[store.PodSidecar], error) {
	wanted, err := q.keyRange(store.SidecarPods, "", entry.SidecarTag(filter))
	if err != nil {
		return store.Page[store.PodSidecar]{}, err
	}
	newest := r.kruiseSet(ctx, name)
	return livePage[store.PodSidecar](wanted, func(add entry.Sink) error {
		addIfInjected := func(pod *corev1.Pod) {
			record, injected := sidecar.KruiseRecords(pod)[name]
			if injected && podinfo.Active(pod) {
				add(entry.SidecarPod(entry.Key(namespace, pod.Name), view.KruiseSidecar(pod, name, record, newest)))
			}
		}
		return read.EachPod(ctx, r.kube, addIfInjected, client.InNamespace(namespace))
	})
}

// kruiseSet returns the zero Set if an OpenKruise set cannot be read for whatever reason, such as a cluster without
// OpenKruise.
func (r *Reader) kruiseSet(ctx context.Context, name string) kruise.Set {
	set := metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps.kruise.io/v1alpha1", Kind: "SidecarSet"},
	}
	_ = r.kube.Get(ctx, client.ObjectKey{Name: name}, &set)
	return kruise.SetOf(&set)
}
