package service

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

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

// readOne, readPage and readPods are a viewer's reads. Each takes a method of the Reader.
func readOne[T any](
	ctx context.Context,
	s *Service,
	kind string,
	ref Ref,
	read func(*progress.Reader, context.Context, string, string) (*T, error),
) (*T, error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	view, err := progress.OrStale(ctx, s.views, func(ctx context.Context, views *progress.Reader) (*T, error) {
		return read(views, ctx, ref.Namespace, ref.Name)
	})
	return view, missing(err, kind, ref)
}

func readPage[T any](
	ctx context.Context,
	s *Service,
	namespace string,
	paging Paging,
	read func(*progress.Reader, context.Context, progress.Query) (store.Page[T], error),
) (page store.Page[T], err error) {
	q, err := paging.query(ctx, namespace)
	if err != nil {
		return page, err
	}
	return progress.OrStale(
		ctx,
		s.views,
		func(ctx context.Context, views *progress.Reader) (store.Page[T], error) { return read(views, ctx, q) },
	)
}

// An object's pods may lie in other namespaces than its own.
func (s *Service) readPods(
	ctx context.Context,
	kind string,
	ref Ref,
	paging Paging,
	read func(*progress.Reader, context.Context, string, string, progress.Query) (store.Page[store.Pod], error),
) (page store.Page[store.Pod], err error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return page, err
	}
	page, err = readPage(
		ctx,
		s,
		"",
		paging,
		func(views *progress.Reader, ctx context.Context, q progress.Query) (store.Page[store.Pod], error) {
			return read(views, ctx, ref.Namespace, ref.Name, q)
		},
	)
	return page, missing(err, kind, ref)
}

// readSpec fills in the object, and returns the spec within it. That may hold env values.
func (s *Service) readSpec(
	ctx context.Context,
	kind string,
	ref Ref,
	object client.Object,
	its any,
) (spec map[string]any, err error) {
	if _, err := authorizeOn(ctx, ref, auth.Admin); err != nil {
		return nil, err
	}
	if err := s.kube.Get(ctx, client.ObjectKey(ref), object); err != nil {
		return nil, missing(err, kind, ref)
	}
	err = convert(its, &spec)
	return spec, err
}

// Rollout returns one rollout.
func (s *Service) Rollout(ctx context.Context, ref Ref) (*store.Rollout, error) {
	return readOne(ctx, s, "rollout", ref, (*progress.Reader).Rollout)
}

// Rollouts lists a namespace's rollouts, or with an empty namespace all that the caller may see.
// Phase is empty for every phase.
func (s *Service) Rollouts(
	ctx context.Context,
	namespace string,
	phase store.Phase,
	paging Paging,
) (store.Page[*store.Rollout], error) {
	return readPage(
		ctx,
		s,
		namespace,
		paging,
		func(views *progress.Reader, ctx context.Context, q progress.Query) (store.Page[*store.Rollout], error) {
			return views.Rollouts(ctx, q, phase)
		},
	)
}

// Pods lists the pods of a rollout's target, in the namespaces that the caller may see.
func (s *Service) Pods(ctx context.Context, ref Ref, paging Paging) (store.Page[store.Pod], error) {
	return s.readPods(ctx, "rollout", ref, paging, (*progress.Reader).Pods)
}

// AllowStale returns a context in which a read that Kubernetes fails may be answered from the cache as it
// last stood. Afterwards, since gives the time from which any such answer may be out of date, or else zero.
func AllowStale(ctx context.Context) (_ context.Context, since func() time.Time) {
	return progress.AllowStale(ctx)
}
