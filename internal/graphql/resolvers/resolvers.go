// Package resolvers translates each field of the GraphQL schema into a call of the service.
package resolvers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// New returns the resolvers of the whole schema. A subscription that fails passes its error through present,
// because gqlgen applies the server's presenter only to errors that a resolver returns.
func New(s *service.Service, present graphql.ErrorPresenterFunc) generated.ResolverRoot {
	return &resolver{service: s, present: present}
}

type resolver struct {
	Inputs
	GroupFields
	TrafficFields
	service *service.Service
	present graphql.ErrorPresenterFunc
}

type (
	queries       struct{ *resolver }
	mutations     struct{ *resolver }
	rolloutFields struct{ *resolver }
	podFields     struct{}
	batchFields   struct{}
	checkFields   struct{}
	historyFields struct{}
)

func (r *resolver) Query() generated.QueryResolver               { return queries{r} }
func (r *resolver) Mutation() generated.MutationResolver         { return mutations{r} }
func (r *resolver) Rollout() generated.RolloutResolver           { return rolloutFields{r} }
func (r *resolver) Pod() generated.PodResolver                   { return podFields{} }
func (r *resolver) Batch() generated.BatchResolver               { return batchFields{} }
func (r *resolver) Check() generated.CheckResolver               { return checkFields{} }
func (r *resolver) HistoryEntry() generated.HistoryEntryResolver { return historyFields{} }

// explain turns an error of the service into one that is fit to show to the caller. Every resolver uses it.
func (r *resolver) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return r.service.Explain(ctx, err)
}

// explain, for a mutation, also tells the audit log how the write ended. An error that arises later, among the
// fields of the result, does not undo the write and so is not recorded.
func (m mutations) explain(ctx context.Context, err error) error {
	attempt := service.AttemptOf(ctx)
	if err == nil {
		attempt.Refusal = ""
		return nil
	}
	refusal := m.service.Explain(ctx, err)
	attempt.Refusal = refusal.Code
	return refusal
}

func ref(namespace, name string) service.Ref { return service.Ref{Namespace: namespace, Name: name} }

func connection[T any](page store.Page[T], after *string) *model.Connection[T] {
	edges := make([]model.Edge[T], len(page.Items))
	for i, item := range page.Items {
		edges[i] = model.Edge[T]{Cursor: page.CursorAt(i), Node: item}
	}
	return &model.Connection[T]{Nodes: page.Items, Edges: edges, TotalCount: page.Total, PageInfo: model.PageInfo{
		HasNextPage:     page.Next != "",
		HasPreviousPage: orZero(after) != "",
		StartCursor:     orNull(page.First),
		EndCursor:       orNull(page.Last),
	}}
}

func paging(first int32, after *string) service.Paging {
	return service.Paging{Limit: int(first), After: orZero(after)}
}

func writeOptions(dryRun bool, version *string) service.Write {
	if version == nil {
		return service.Write{DryRun: dryRun}
	}
	return service.Write{DryRun: dryRun, Versions: []string{*version}}
}

func imageList(images map[string]string) ([]model.ContainerImage, error) {
	list := make([]model.ContainerImage, 0, len(images))
	for _, container := range slices.Sorted(maps.Keys(images)) {
		list = append(list, model.ContainerImage{Container: container, Image: images[container]})
	}
	return list, nil
}

func orNull[T ~string](value T) *T {
	if value == "" {
		return nil
	}
	return &value
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// toMap makes a map of the list at a path. It refuses a repeated key, which it calls by the noun.
func toMap[Entry, Value any](
	path, noun string, list []Entry, split func(Entry) (string, Value),
) (map[string]Value, error) {
	values := make(map[string]Value, len(list))
	for _, entry := range list {
		key, value := split(entry)
		if _, repeated := values[key]; repeated {
			message := fmt.Sprintf("%s %.63q is listed twice", noun, key)
			return nil, service.InvalidFields(service.FieldError{Path: path, Message: message})
		}
		values[key] = value
	}
	return values, nil
}
