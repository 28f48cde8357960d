package target

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Source is where a target is read from.
type Source struct {
	// objects serves the target itself, and dependents its ReplicaSets and pods.
	objects, dependents client.Reader
	indexed             bool
	// passing means that no pod is kept. Each goes to see, unless that is nil.
	passing bool
	see     func(Pod)
}

// Live reads from kube-apiserver.
func Live(reader client.Reader) Source { return Source{objects: reader, dependents: reader} }

// Cached reads from a cache that Index has prepared.
func Cached(cache client.Reader) Source {
	return Source{objects: cache, dependents: cache, indexed: true}
}

// WithLiveTarget reads the target itself from kube-apiserver, and the rest as before.
func (s Source) WithLiveTarget(reader client.Reader) Source {
	s.objects = reader
	return s
}

// listOwned lists at least the dependents of the workload. Callers check each one's owner, and must
// not change the items: a cache does not copy them.
func (s Source) listOwned(
	ctx context.Context,
	list client.ObjectList,
	namespace string,
	owner types.UID,
	selector *metav1.LabelSelector,
) error {
	if s.indexed {
		return s.dependents.List(
			ctx,
			list,
			client.InNamespace(namespace),
			client.MatchingFields{ownerIndex: string(owner)},
			client.UnsafeDisableDeepCopy,
		)
	}
	matching, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return err
	}
	return s.dependents.List(
		ctx,
		list,
		client.InNamespace(namespace),
		client.MatchingLabelsSelector{Selector: matching},
	)
}

// eachPod lists pods, which must not be changed.
func (s Source) eachPod(ctx context.Context, each func(*corev1.Pod), options ...client.ListOption) error {
	if !s.indexed {
		return EachPod(ctx, s.dependents, each, options...)
	}
	var pods corev1.PodList
	err := s.dependents.List(ctx, &pods, append(options, client.UnsafeDisableDeepCopy)...)
	for i := range pods.Items {
		each(&pods.Items[i])
	}
	return err
}

// eachPodOf lists the pods of a workload that one of the owners controls.
func (s Source) eachPodOf(ctx context.Context, workload parts, owners []types.UID, each func(*corev1.Pod)) (err error) {
	in := client.InNamespace(workload.meta.Namespace)
	if s.indexed || len(owners) == 0 {
		for _, owner := range owners {
			err = errors.Join(err, s.eachPod(ctx, each, in, client.MatchingFields{ownerIndex: string(owner)}))
		}
		return err
	}
	matching, err := metav1.LabelSelectorAsSelector(workload.selector)
	if err != nil {
		return err
	}
	return s.eachPod(ctx, func(pod *corev1.Pod) {
		if slices.Contains(owners, ownerOf(pod)) {
			each(pod)
		}
	}, in, client.MatchingLabelsSelector{Selector: matching})
}

func ownerOf(object metav1.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}
