package binding

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// prune removes what the binding no longer wants. Nothing else deletes an object in a member: a cluster
// that leaves, and a placement that is deleted, come here with no items.
func (d *delivery) prune(ctx context.Context) error {
	for i, record := range slices.Backward(d.Status.Objects) {
		if slices.ContainsFunc(d.items, func(it *item) bool { return it.is(record) }) {
			continue
		}
		if err := write.Confirm(ctx, d.kube, d.Binding); err != nil {
			return err
		}
		kept, err := d.remove(ctx, record)
		if err != nil && !isUnserved(err) {
			return d.explain(record, err)
		}
		if kept != nil {
			d.Status.Kept = append(d.Status.Kept, *kept)
		}
		d.Status.Objects = slices.Delete(d.Status.Objects, i, i+1)
	}
	return nil
}

// remove deletes an object that still has this binding's mark. If the object is one to keep, remove returns its entry
// for status.kept instead. A kept object keeps the mark, so the placement knows it again if it returns.
func (d *delivery) remove(ctx context.Context, record v1alpha1.PlacedObject) (*v1alpha1.PlacedObject, error) {
	ref, err := d.resolve(ctx, record)
	if err != nil {
		return nil, err
	}
	live, err := d.connection.Get(ctx, ref)
	if err != nil || !d.owns(live) {
		return nil, err
	}
	kept := &v1alpha1.PlacedObject{APIVersion: record.APIVersion, Kind: record.Kind, Name: record.Name}
	switch plan.RemovalOf(live) {
	case plan.RemovalKeep:
		return kept, nil
	case plan.RemovalKeepIfItOwnsClaims:
		ownsClaims, err := d.connection.OwnsClaims(ctx, live)
		switch {
		case apierrors.IsForbidden(err):
			// The object may own claims, and their deletion cannot be undone.
			kept.Cause = plan.CauseClaimsForbidden
			return kept, nil
		case err != nil:
			return nil, err
		case ownsClaims:
			return kept, nil
		}
	}
	return nil, d.connection.Delete(ctx, ref, live)
}

// keptObject is an entry of status.kept, with its place in the member.
type keptObject struct {
	record v1alpha1.PlacedObject
	ref    member.Ref
}

// resolveKept finds the kept objects in the member. Trouble with one of them never holds the manifests up:
// it stays listed, and is tried again at the next look.
func (d *delivery) resolveKept(ctx context.Context) {
	for _, record := range d.Status.Kept {
		ref, err := d.resolve(ctx, record)
		if err == nil {
			d.kept = append(d.kept, keptObject{record, ref})
		}
	}
}

// unlistLost stops listing the kept objects that someone has deleted or taken over.
func (d *delivery) unlistLost(ctx context.Context) {
	for _, object := range d.kept {
		cached, known, err := d.connection.Cached(object.ref)
		if err != nil || !known || d.owns(cached) {
			continue
		}
		// The watch may be behind, and an entry that is dropped does not come back.
		live, err := d.connection.Get(ctx, object.ref)
		if err == nil && !d.owns(live) {
			d.unlistKept(object.record)
		}
	}
}

func (d *delivery) unlistKept(record v1alpha1.PlacedObject) {
	d.Status.Kept = slices.DeleteFunc(d.Status.Kept, func(kept v1alpha1.PlacedObject) bool {
		return plan.KeyOf(kept) == plan.KeyOf(record)
	})
}

func (d *delivery) resolve(ctx context.Context, record v1alpha1.PlacedObject) (member.Ref, error) {
	kind := schema.FromAPIVersionAndKind(record.APIVersion, record.Kind)
	return d.connection.Resolve(ctx, kind, d.Namespace, record.Name)
}

// owns reports whether an object exists and has this binding's mark.
func (d *delivery) owns(live *unstructured.Unstructured) bool {
	return live != nil && markOf(live) == d.Name
}

func isUnserved(err error) bool {
	return errors.Is(err, member.ErrUnknownKind) || errors.Is(err, member.ErrUnfitKind)
}
