// Package revisions keeps the ControllerRevisions of sidecar sets and placements.
package revisions

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Keep stores a revision that has one owner, unless it is there. Reading first keeps a restart free of writes.
func Keep(ctx context.Context, kube client.Client, wanted *appsv1.ControllerRevision) error {
	var stored appsv1.ControllerRevision
	err := kube.Get(ctx, client.ObjectKeyFromObject(wanted), &stored)
	if apierrors.IsNotFound(err) {
		return kube.Create(ctx, wanted)
	}
	if err != nil {
		return err
	}
	if len(stored.OwnerReferences) == 0 || isOwnedBy(&stored, wanted.OwnerReferences[0].UID) {
		return nil
	}
	// It belongs to an earlier owner of the same name, and the garbage collector is about to take it.
	if err := remove(ctx, kube, &stored); err != nil {
		return err
	}
	return kube.Create(ctx, wanted)
}

// Prune deletes those of an owner's revisions that are not kept. Label is the key of the label that has the owner's
// name. Kept is asked about the newest revision first.
func Prune(
	ctx context.Context,
	kube client.Client,
	owner client.Object,
	label string,
	kept func(*appsv1.ControllerRevision) bool,
) error {
	var stored appsv1.ControllerRevisionList
	ofOwner := client.MatchingLabels{label: owner.GetName()}
	if err := kube.List(ctx, &stored, client.InNamespace(owner.GetNamespace()), ofOwner); err != nil {
		return err
	}
	newestFirst := func(a, b appsv1.ControllerRevision) int { return cmp.Compare(b.Revision, a.Revision) }
	slices.SortFunc(stored.Items, newestFirst)
	for i := range stored.Items {
		revision := &stored.Items[i]
		if !isOwnedBy(revision, owner.GetUID()) || kept(revision) {
			continue
		}
		if err := remove(ctx, kube, revision); err != nil {
			return err
		}
	}
	return nil
}

func isOwnedBy(revision *appsv1.ControllerRevision, owner types.UID) bool {
	return len(revision.OwnerReferences) > 0 && revision.OwnerReferences[0].UID == owner
}

func remove(ctx context.Context, kube client.Client, revision *appsv1.ControllerRevision) error {
	return client.IgnoreNotFound(kube.Delete(ctx, revision, client.Preconditions{UID: &revision.UID}))
}
