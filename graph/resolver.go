package graph

import (
	"context"
	"maps"
	"slices"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type resolver struct{ service *service.Service }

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

// explain is the way out for every error of the service.
func (r *resolver) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return r.service.Explain(ctx, err)
}

func connection[T any](page store.Page[T], after *string) *model.Connection[T] {
	return &model.Connection[T]{Nodes: page.Items, TotalCount: page.Total, PageInfo: model.PageInfo{
		HasNextPage:     page.Next != "",
		HasPreviousPage: orZero(after) != "",
		StartCursor:     orNull(page.First),
		EndCursor:       orNull(page.Last),
	}}
}

func paging(first int32, after *string) service.Paging {
	return service.Paging{Limit: int(first), After: orZero(after)}
}

func write(dryRun bool, version *string) service.Write {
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
