package service

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"tidegate.dev/tidegate/internal/placements"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const nounPlacement = "placement"

// Placement returns one placement.
func (s *Service) Placement(ctx context.Context, ref Ref) (*store.Placement, error) {
	return readOne(ctx, s, nounPlacement, ref, (*query.Reader).Placement)
}

// Placements lists a namespace's placements, or with an empty namespace all that the caller may see.
func (s *Service) Placements(
	ctx context.Context, namespace string, paging Paging,
) (store.Page[*store.Placement], error) {
	return readPage(ctx, s, namespace, paging, (*query.Reader).Placements)
}

// Bindings lists one placement's bindings. Without a name it lists a namespace's, and without that all that the caller
// may see.
func (s *Service) Bindings(ctx context.Context, ref Ref, paging Paging) (page store.Page[*store.Binding], err error) {
	q, err := authorizePage(ctx, ref.Namespace, paging)
	if err != nil {
		return page, err
	}
	// A placement that does not exist is NotFound, and not an empty list.
	if ref.Name != "" {
		if _, err := s.Placement(ctx, ref); err != nil {
			return page, err
		}
	}
	return query.OrStale(ctx, s.reader, func(ctx context.Context, r *query.Reader) (store.Page[*store.Binding], error) {
		return r.Bindings(ctx, ref.Name, q)
	})
}

// PlacementSpec returns what a PUT would take to leave the placement as it is. It holds the manifests.
func (s *Service) PlacementSpec(ctx context.Context, ref Ref) (spec map[string]any, err error) {
	var p v1alpha1.Placement
	return s.readSpec(ctx, nounPlacement, ref, &p, &p.Spec)
}

// PutPlacement creates or replaces a placement. Spec is that of the CRD.
func (s *Service) PutPlacement(
	ctx context.Context, ref Ref, spec map[string]any, w Write,
) (_ *store.Placement, created bool, err error) {
	if err := authorizePut(ctx, ref, auth.Admin); err != nil {
		return nil, false, err
	}
	var wanted v1alpha1.PlacementSpec
	if err := decodeStrictly(spec, &wanted); err != nil {
		return nil, false, err
	}
	if err := invalid(placement.Validate(&wanted, ref.Namespace)); err != nil {
		return nil, false, err
	}
	p, created, err := put(ctx, s, ref, w, func(p *v1alpha1.Placement) error {
		if p.DeletionTimestamp != nil {
			const format = "placement %s is being deleted; wait until its objects have left the clusters"
			return refuse(Conflict, format, ref.Name)
		}
		p.Spec = wanted
		controllerutil.AddFinalizer(p, v1alpha1.PlacementFinalizer)
		return s.checkNotHeld(ctx, p, v1alpha1.KindPlacement)
	})
	if err != nil {
		return nil, false, err
	}
	reply := view.Placement(p)
	if !w.DryRun {
		return reply, created, nil
	}
	fleet, err := placements.LoadFleet(ctx, s.kube, s.kube, p, time.Now())
	if err != nil {
		return nil, false, err
	}
	chosen, dropped := fleet.Choice()
	reply.Choice = &store.ClusterChoice{Chosen: append([]string{}, chosen...), Dropped: append([]string{}, dropped...)}
	return reply, created, nil
}

// DeletePlacement removes a placement's objects from its clusters. It stays until they have gone.
func (s *Service) DeletePlacement(ctx context.Context, ref Ref, w Write) (*store.Placement, error) {
	if err := authorizeOn(ctx, ref, auth.Admin); err != nil {
		return nil, err
	}
	p, err := remove(ctx, s, ref, w, func(p *v1alpha1.Placement) error {
		return s.checkNotHeld(ctx, p, v1alpha1.KindPlacement)
	})
	if err != nil {
		return nil, explainNotFound(err, nounPlacement, ref)
	}
	return view.Placement(p), nil
}
