package service

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

const nounRollout = "rollout"

// Rollout returns one rollout.
func (s *Service) Rollout(ctx context.Context, ref Ref) (*store.Rollout, error) {
	return readOne(ctx, s, nounRollout, ref, (*query.Reader).Rollout)
}

// Rollouts lists a namespace's rollouts, or with an empty namespace all that the caller may see. Phase is empty for
// every phase.
func (s *Service) Rollouts(
	ctx context.Context, namespace string, phase store.Phase, paging Paging,
) (store.Page[*store.Rollout], error) {
	return s.FindRollouts(ctx, namespace, RolloutFilter{Phase: phase}, paging)
}

// RolloutFilter narrows a list of rollouts to a phase, to the members of a group, or both.
type RolloutFilter = entry.RolloutFilter

// FindRollouts is Rollouts with any filter.
func (s *Service) FindRollouts(
	ctx context.Context, namespace string, filter RolloutFilter, paging Paging,
) (store.Page[*store.Rollout], error) {
	passing := func(r *query.Reader, ctx context.Context, q query.Query) (store.Page[*store.Rollout], error) {
		if filter.Group != "" && len(validation.IsDNS1123Subdomain(filter.Group)) > 0 {
			return store.Page[*store.Rollout]{}, invalidField("group", "%.63q is not the name of a group", filter.Group)
		}
		return r.FindRollouts(ctx, q, filter)
	}
	return readPage(ctx, s, namespace, paging, passing)
}

// Pods lists the pods of a rollout's target, in the namespaces that the caller may see.
func (s *Service) Pods(ctx context.Context, ref Ref, paging Paging) (store.Page[store.Pod], error) {
	return s.readPods(ctx, nounRollout, ref, paging, (*query.Reader).Pods)
}

// Await returns a rollout once it is in one of the phases or has ended, or else as it stands after the timeout.
func (s *Service) Await(
	ctx context.Context, ref Ref, phases []store.Phase, timeout time.Duration,
) (*store.Rollout, error) {
	of := awaited[store.Rollout]{
		noun:       nounRollout,
		collection: store.Rollouts,
		stored:     &v1alpha1.Rollout{},
		standing:   func(r *store.Rollout) (string, store.Phase) { return r.UID, r.Phase },
	}
	return of.await(ctx, s, ref, phases, timeout)
}
