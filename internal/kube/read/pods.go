package read

import (
	"context"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PageSize is how many objects are asked of kube-apiserver at a time.
const PageSize = 250

// EachPod lists pods from kube-apiserver a page at a time, so that their number costs no memory.
func EachPod(ctx context.Context, reader client.Reader, each func(*corev1.Pod), options ...client.ListOption) error {
	token := ""
	for {
		var page corev1.PodList
		paged := append([]client.ListOption{client.Limit(PageSize), client.Continue(token)}, options...)
		if err := reader.List(ctx, &page, paged...); err != nil {
			return err
		}
		for i := range page.Items {
			each(&page.Items[i])
		}
		token = page.Continue
		if token == "" {
			return nil
		}
	}
}

// CountPods counts a namespace's pods by reading one. If kube-apiserver does not tell, they are math.MaxInt32.
func CountPods(ctx context.Context, reader client.Reader, namespace string) (int64, error) {
	var first corev1.PodList
	if err := reader.List(ctx, &first, client.InNamespace(namespace), client.Limit(1)); err != nil {
		return 0, err
	}
	if first.Continue != "" && first.RemainingItemCount == nil {
		return math.MaxInt32, nil
	}
	return int64(len(first.Items)) + ptr.Deref(first.RemainingItemCount, 0), nil
}

// PodLister is a cache that hands out its own pods. A list would copy over a kilobyte for each.
type PodLister interface {
	ListPods(context.Context, ...client.ListOption) ([]*corev1.Pod, error)
}

// EachPod lists pods, which must not be changed.
func (s Source) EachPod(ctx context.Context, each func(*corev1.Pod), options ...client.ListOption) error {
	if !s.Indexed {
		return EachPod(ctx, s.Dependents, each, options...)
	}
	if lister, ok := s.Dependents.(PodLister); ok {
		pods, err := lister.ListPods(ctx, options...)
		for _, pod := range pods {
			each(pod)
		}
		return err
	}
	var pods corev1.PodList
	if err := s.Dependents.List(ctx, &pods, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return err
	}
	for i := range pods.Items {
		each(&pods.Items[i])
	}
	return nil
}

// EachPodOf lists the pods that any of the owners controls. The selector must match all of those.
func (s Source) EachPodOf(
	ctx context.Context, namespace string, selector *metav1.LabelSelector, owners []types.UID, each func(*corev1.Pod),
) error {
	if len(owners) == 0 {
		return nil
	}
	inNamespace := client.InNamespace(namespace)
	if s.Indexed {
		for _, owner := range owners {
			if err := s.EachPod(ctx, each, inNamespace, client.MatchingFields{OwnerIndex: string(owner)}); err != nil {
				return err
			}
		}
		return nil
	}
	matching, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return err
	}
	ifOwned := func(pod *corev1.Pod) {
		if slices.Contains(owners, OwnerOf(pod)) {
			each(pod)
		}
	}
	return s.EachPod(ctx, ifOwned, inNamespace, client.MatchingLabelsSelector{Selector: matching})
}
