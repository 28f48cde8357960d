package service

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const maxPageSize = 500

// Paging selects a page of a list.
type Paging struct {
	Limit int
	After string
}

// AllowStale returns a context in which a read that Kubernetes fails may be answered from the cache as it last stood.
// Afterwards, since gives the time from which any such answer may be out of date, or else zero.
func AllowStale(ctx context.Context) (_ context.Context, since func() time.Time) {
	return query.AllowStale(ctx)
}

// Batched returns a context whose reads share their calls to Kubernetes. It is for one request that writes nothing.
func Batched(ctx context.Context) context.Context { return query.Batched(ctx) }

// authorizeList returns a query for one namespace, or with an empty one for all that the caller may see.
func authorizeList(ctx context.Context, namespace string) (query.Query, error) {
	if namespace != "" {
		return query.Query{Namespaces: []string{namespace}}, Authorize(ctx, namespace, auth.Viewer)
	}
	caller, err := callerOf(ctx)
	visible, all := caller.Grants.Visible()
	if all {
		return query.Query{}, err
	}
	// The list must not be nil even if it is empty, because nil stands for every namespace.
	return query.Query{Namespaces: append([]string{}, visible...)}, err
}

// authorizePage is authorizeList for one page.
func authorizePage(ctx context.Context, namespace string, paging Paging) (query.Query, error) {
	q, err := authorizeList(ctx, namespace)
	if err != nil {
		return q, err
	}
	if paging.Limit < 1 || paging.Limit > maxPageSize {
		message := fmt.Sprintf("must be from 1 to %d, not %d", maxPageSize, paging.Limit)
		return q, invalidAt("limit (first in GraphQL) "+message, FieldError{Path: "limit", Message: message})
	}
	q.Limit = paging.Limit
	q.After = paging.After
	return q, nil
}

// readOne is a viewer's read of one object. Read is a method of the Reader, or like one.
func readOne[T any](
	ctx context.Context,
	s *Service,
	noun string,
	ref Ref,
	read func(*query.Reader, context.Context, string, string) (*T, error),
) (*T, error) {
	if err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	found, err := query.OrStale(ctx, s.reader, func(ctx context.Context, r *query.Reader) (*T, error) {
		return read(r, ctx, ref.Namespace, ref.Name)
	})
	return found, explainNotFound(err, noun, ref)
}

// readPage is a viewer's read of a list in one namespace, or with an empty one in all that the caller may see.
func readPage[T any](
	ctx context.Context,
	s *Service,
	namespace string,
	paging Paging,
	read func(*query.Reader, context.Context, query.Query) (store.Page[T], error),
) (store.Page[T], error) {
	q, err := authorizePage(ctx, namespace, paging)
	if err != nil {
		return store.Page[T]{}, err
	}
	return query.OrStale(ctx, s.reader, func(ctx context.Context, r *query.Reader) (store.Page[T], error) {
		return read(r, ctx, q)
	})
}

// readPods is a viewer's read of an object's pods. Those may be in other namespaces than the object, so the page
// covers all that the caller may see.
func (s *Service) readPods(
	ctx context.Context,
	noun string,
	ref Ref,
	paging Paging,
	read func(*query.Reader, context.Context, string, string, query.Query) (store.Page[store.Pod], error),
) (store.Page[store.Pod], error) {
	if err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return store.Page[store.Pod]{}, err
	}
	ofObject := func(r *query.Reader, ctx context.Context, q query.Query) (store.Page[store.Pod], error) {
		return read(r, ctx, ref.Namespace, ref.Name, q)
	}
	page, err := readPage(ctx, s, "", paging, ofObject)
	return page, explainNotFound(err, noun, ref)
}

// readSpec is an admin's read of an object's whole spec, which may hold env values. Spec points into the object.
func (s *Service) readSpec(
	ctx context.Context, noun string, ref Ref, object client.Object, spec any,
) (fields map[string]any, err error) {
	if err := authorizeOn(ctx, ref, auth.Admin); err != nil {
		return nil, err
	}
	if err := s.kube.Get(ctx, client.ObjectKey(ref), object); err != nil {
		return nil, explainNotFound(err, noun, ref)
	}
	err = convert(spec, &fields)
	return fields, err
}
