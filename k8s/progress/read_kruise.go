package progress

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// KruisePods returns a page of a namespace's pods that an OpenKruise set has injected. They are not cached.
func (r *Reader) KruisePods(
	ctx context.Context,
	namespace, name string,
	q Query,
	filter SidecarFilter,
) (page store.Page[store.PodSidecar], err error) {
	wanted, err := q.within(store.SidecarPods, "", filter.tag())
	if err != nil {
		return page, err
	}
	newest := r.kruiseHash(ctx, name)
	return pick[store.PodSidecar](wanted, func(keep func(store.Change)) error {
		return read.EachPod(ctx, r.kube, func(pod *corev1.Pod) {
			if record, ok := sidecar.KruiseRecords(pod)[name]; ok && sidecar.Active(pod) {
				keep(sidecarEntry(keyOf(namespace, pod.Name), kruiseView(pod, name, record, newest)))
			}
		}, client.InNamespace(namespace))
	})
}

// kruiseHash returns "" for whatever reason the set cannot be read, such as a cluster without OpenKruise.
func (r *Reader) kruiseHash(ctx context.Context, name string) string {
	set := metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps.kruise.io/v1alpha1", Kind: "SidecarSet"},
	}
	_ = r.kube.Get(ctx, client.ObjectKey{Name: name}, &set)
	return set.Annotations[sidecar.KruiseHash]
}

func kruiseView(pod *corev1.Pod, set string, record sidecar.Record, newest string) store.PodSidecar {
	view := recordView(pod, set, &record)
	view.Manager, view.PlatformWide = store.ManagerOpenKruise, true
	switch {
	case view.State == store.SidecarUpdating:
		view.Reason = sidecar.ReasonRestarting
	case newest == "":
		view.Reason, view.Message = reasonNoSet, "The OpenKruise SidecarSet cannot be read, so its newest revision is not known."
	case newest != record.Hash:
		view.Reason = sidecar.ReasonWaiting
	default:
		view.UpToDate = true
	}
	return view
}
