package service

import (
	"context"
	"time"

	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const maxPage = 500

// Paging selects a page of a list.
type Paging struct {
	Limit int
	After string
}

// query covers one namespace, or with an empty one all that the caller may see.
func (p Paging) query(ctx context.Context, namespace string) (progress.Query, error) {
	q := progress.Query{Limit: p.Limit, After: p.After}
	caller, err := callerOf(ctx)
	if namespace != "" {
		q.Namespaces = []string{namespace}
		_, err = authorize(ctx, namespace, auth.Viewer)
	} else if visible, all := caller.Grants.Visible(); !all {
		q.Namespaces = append([]string{}, visible...)
	}
	if err == nil && (p.Limit < 1 || p.Limit > maxPage) {
		err = refuse(Invalid, "limit (first in GraphQL) must be from 1 to %d, not %d", maxPage, p.Limit)
	}
	return q, err
}

// beneath is for the pods of an object, which may lie in other namespaces than its own.
func (p Paging) beneath(ctx context.Context, ref Ref) (progress.Query, error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return progress.Query{}, err
	}
	return p.query(ctx, "")
}

// Rollout returns one rollout.
func (s *Service) Rollout(ctx context.Context, ref Ref) (*store.Rollout, error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	view, err := progress.OrStale(ctx, s.views, func(ctx context.Context, views *progress.Reader) (*store.Rollout, error) {
		return views.Rollout(ctx, ref.Namespace, ref.Name)
	})
	return view, missing(err, "rollout", ref)
}

// Rollouts lists a namespace's rollouts, or with an empty namespace all that the caller may see.
// Phase is empty for every phase.
func (s *Service) Rollouts(ctx context.Context, namespace string, phase store.Phase, paging Paging) (store.Page[*store.Rollout], error) {
	q, err := paging.query(ctx, namespace)
	if err != nil {
		return store.Page[*store.Rollout]{}, err
	}
	return progress.OrStale(ctx, s.views, func(ctx context.Context, views *progress.Reader) (store.Page[*store.Rollout], error) {
		return views.Rollouts(ctx, q, phase)
	})
}

// Pods lists the pods of a rollout's target, in the namespaces that the caller may see.
func (s *Service) Pods(ctx context.Context, ref Ref, paging Paging) (store.Page[store.Pod], error) {
	q, err := paging.beneath(ctx, ref)
	if err != nil {
		return store.Page[store.Pod]{}, err
	}
	page, err := progress.OrStale(ctx, s.views, func(ctx context.Context, views *progress.Reader) (store.Page[store.Pod], error) {
		return views.Pods(ctx, ref.Namespace, ref.Name, q)
	})
	return page, missing(err, "rollout", ref)
}

// AllowStale returns a context in which a read that Kubernetes fails may be answered from the cache as it
// last stood. Afterwards, since gives the time from which any such answer may be out of date, or else zero.
func AllowStale(ctx context.Context) (_ context.Context, since func() time.Time) {
	return progress.AllowStale(ctx)
}
