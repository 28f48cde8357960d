package service

import (
	"context"
	"time"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

const nounGroup = "rollout group"

// Group returns one rollout group.
func (s *Service) Group(ctx context.Context, ref Ref) (*store.RolloutGroup, error) {
	return readOne(ctx, s, nounGroup, ref, (*query.Reader).Group)
}

// Groups lists a namespace's rollout groups, or with an empty namespace all that the caller may see. Phase is empty for
// every phase.
func (s *Service) Groups(
	ctx context.Context, namespace string, phase store.Phase, paging Paging,
) (store.Page[*store.RolloutGroup], error) {
	inPhase := func(r *query.Reader, ctx context.Context, q query.Query) (store.Page[*store.RolloutGroup], error) {
		return r.Groups(ctx, q, phase)
	}
	return readPage(ctx, s, namespace, paging, inPhase)
}

// AwaitGroup is Await for a rollout group.
func (s *Service) AwaitGroup(
	ctx context.Context, ref Ref, phases []store.Phase, timeout time.Duration,
) (*store.RolloutGroup, error) {
	of := awaited[store.RolloutGroup]{
		noun:       nounGroup,
		collection: store.Groups,
		stored:     &v1alpha1.RolloutGroup{},
		standing:   func(g *store.RolloutGroup) (string, store.Phase) { return g.UID, g.Phase },
	}
	return of.await(ctx, s, ref, phases, timeout)
}
