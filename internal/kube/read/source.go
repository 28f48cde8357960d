// Package read gets objects in the same way from an informer cache or from kube-apiserver.
package read

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OwnerIndex is the cache's index of pods, ReplicaSets and revisions by the UID of their controller.
const OwnerIndex = "owner"

// Source is where objects are read from. What comes from a cache is often not copied, and must not be changed.
type Source struct {
	// Targets serves the object that is asked about, and Dependents all that belongs to it, such as its pods.
	Targets, Dependents client.Reader
	// Indexed is true if Dependents is a cache that drivers.Index has prepared.
	Indexed bool
	// Uncached reads from kube-apiserver what no cache has. It is nil where only a cache may be read.
	Uncached client.Reader
}

// Live reads from kube-apiserver.
func Live(reader client.Reader) Source {
	return Source{Targets: reader, Dependents: reader, Uncached: reader}
}

// Cached reads from a cache that drivers.Index has prepared.
func Cached(informers client.Reader) Source {
	return Source{Targets: informers, Dependents: informers, Indexed: true}
}

// WithLiveTarget reads the target itself from kube-apiserver, and the rest as before.
func (s Source) WithLiveTarget(reader client.Reader) Source {
	s.Targets = reader
	s.Uncached = reader
	return s
}

// IndexOwners adds OwnerIndex to a cache, for pods and ReplicaSets.
func IndexOwners(ctx context.Context, informers cache.Cache) error {
	return errors.Join(
		IndexOwnersOf(ctx, informers, &corev1.Pod{}),
		IndexOwnersOf(ctx, informers, &appsv1.ReplicaSet{}),
	)
}

// IndexOwnersOf adds OwnerIndex for one type.
func IndexOwnersOf(ctx context.Context, informers cache.Cache, of client.Object) error {
	byOwner := func(object client.Object) []string { return []string{string(OwnerOf(object))} }
	return informers.IndexField(ctx, of, OwnerIndex, byOwner)
}

// Inform makes a cache hold all objects of the given types.
func Inform(ctx context.Context, informers cache.Cache, types ...client.Object) error {
	for _, object := range types {
		if _, err := informers.GetInformer(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// ListOwned lists at least the objects that an owner with that selector controls. From kube-apiserver it lists all
// that the selector matches, so the caller must check each one's owner.
func (s Source) ListOwned(
	ctx context.Context, list client.ObjectList, owner metav1.Object, selector *metav1.LabelSelector,
) error {
	inNamespace := client.InNamespace(owner.GetNamespace())
	if s.Indexed {
		owned := client.MatchingFields{OwnerIndex: string(owner.GetUID())}
		return s.Dependents.List(ctx, list, inNamespace, owned, client.UnsafeDisableDeepCopy)
	}
	matching, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return err
	}
	return s.Dependents.List(ctx, list, inNamespace, client.MatchingLabelsSelector{Selector: matching})
}

// OwnerOf returns the UID of an object's controller, or "" if it has none.
func OwnerOf(object metav1.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}

// OwnerKey names an object's controller, if it has one of that kind.
func OwnerKey(object metav1.Object, kind string) (_ client.ObjectKey, found bool) {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind != kind {
		return client.ObjectKey{}, false
	}
	return client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}, true
}

// RevisionLabel returns the value by which a ReplicaSet's pods are told from those of its Deployment's others.
func RevisionLabel(set *appsv1.ReplicaSet) string {
	return set.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}
