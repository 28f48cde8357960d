// Package revisions keeps the ControllerRevisions of sidecar sets and placements.
package revisions

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Keep stores a revision that has one owner, unless it is there. Reading first keeps a restart free of writes.
func Keep(ctx context.Context, kube client.Client, wanted *appsv1.ControllerRevision) error {
	var stored appsv1.ControllerRevision
	switch err := kube.Get(ctx, client.ObjectKeyFromObject(wanted), &stored); {
	case apierrors.IsNotFound(err):
	case err != nil || len(stored.OwnerReferences) == 0 || stored.OwnerReferences[0].UID == wanted.OwnerReferences[0].UID:
		return err
	default:
		// It is an earlier owner's of the same name, and the garbage collector is about to take it.
		if err := remove(ctx, kube, &stored); err != nil {
			return err
		}
	}
	return kube.Create(ctx, wanted)
}

// Prune deletes those of an owner's revisions that are not kept. It asks about the newest first.
func Prune(
	ctx context.Context,
	kube client.Client,
	owner client.Object,
	label string,
	kept func(*appsv1.ControllerRevision) bool,
) error {
	var stored appsv1.ControllerRevisionList
	if err := kube.List(
		ctx,
		&stored,
		client.InNamespace(owner.GetNamespace()),
		client.MatchingLabels{label: owner.GetName()},
	); err != nil {
		return err
	}
	slices.SortFunc(
		stored.Items,
		func(a, b appsv1.ControllerRevision) int { return cmp.Compare(b.Revision, a.Revision) },
	)
	for i := range stored.Items {
		if revision := &stored.Items[i]; len(revision.OwnerReferences) > 0 &&
			revision.OwnerReferences[0].UID == owner.GetUID() &&
			!kept(revision) {
			if err := remove(ctx, kube, revision); err != nil {
				return err
			}
		}
	}
	return nil
}

func remove(ctx context.Context, kube client.Client, revision *appsv1.ControllerRevision) error {
	return client.IgnoreNotFound(kube.Delete(ctx, revision, client.Preconditions{UID: &revision.UID}))
}
