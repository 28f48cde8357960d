package binding

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// prune removes what the binding no longer wants. Nothing else deletes an object in a member: a cluster
// that leaves, and a placement that is deleted, come here with no desired objects.
func (s *syncer) prune(ctx context.Context) error {
	status := &s.binding.Status
	for _, record := range obsoleteRecords(status, s.objects) {
		// A binding that has changed meanwhile may want the object again.
		if err := write.Confirm(ctx, s.hub, s.binding); err != nil {
			return err
		}
		kept, err := s.remove(ctx, record)
		if err != nil && !isUnserved(err) {
			return s.explain(record, err)
		}
		if kept != nil {
			status.Kept = append(status.Kept, *kept)
		}
		status.Objects = slices.DeleteFunc(status.Objects, sameObject(record))
	}
	return nil
}

// remove deletes an object that still has this binding's mark. If the object is one to keep, remove returns its entry
// for status.kept instead. A kept object keeps the mark, so the placement knows it again if it returns.
func (s *syncer) remove(ctx context.Context, record v1alpha1.PlacedObject) (*v1alpha1.PlacedObject, error) {
	ref, err := s.resolve(ctx, record)
	if err != nil {
		return nil, err
	}
	live, err := s.member.Get(ctx, ref)
	if err != nil || !owns(s.binding, live) {
		return nil, err
	}
	kept := &v1alpha1.PlacedObject{APIVersion: record.APIVersion, Kind: record.Kind, Name: record.Name}
	switch plan.RemovalOf(live) {
	case plan.RemovalDelete:
		// Nothing keeps it.
	case plan.RemovalKeep:
		return kept, nil
	case plan.RemovalKeepIfItOwnsClaims:
		ownsClaims, err := s.member.OwnsClaims(ctx, live)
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
	return nil, s.member.Delete(ctx, ref, live)
}

// keptObject is an entry of status.kept, with its place in the member.
type keptObject struct {
	record v1alpha1.PlacedObject
	ref    member.Ref
}

// resolveKept finds the kept objects in the member. Trouble with one of them never holds the manifests up:
// it stays listed, and is tried again at the next reconcile.
func (s *syncer) resolveKept(ctx context.Context) {
	for _, record := range s.binding.Status.Kept {
		ref, err := s.resolve(ctx, record)
		if err == nil {
			s.kept = append(s.kept, keptObject{record, ref})
		}
	}
}

// dropLostKept stops listing the kept objects that someone has deleted or taken over.
func (s *syncer) dropLostKept(ctx context.Context) {
	status := &s.binding.Status
	for _, object := range s.kept {
		cached, known, err := s.member.Cached(object.ref)
		if err != nil || !known || owns(s.binding, cached) {
			continue
		}
		// The watch may be behind, and an entry that is dropped does not come back.
		live, err := s.member.Get(ctx, object.ref)
		if err == nil && !owns(s.binding, live) {
			status.Kept = slices.DeleteFunc(status.Kept, sameObject(object.record))
		}
	}
}

func (s *syncer) resolve(ctx context.Context, record v1alpha1.PlacedObject) (member.Ref, error) {
	kind := schema.FromAPIVersionAndKind(record.APIVersion, record.Kind)
	return s.member.Resolve(ctx, kind, s.binding.Namespace, record.Name)
}
