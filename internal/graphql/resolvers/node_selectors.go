package resolvers

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type (
	batchInputFields   struct{}
	plannedBatchFields struct{}
)

// BatchInput is part of generated.ResolverRoot.
func (Inputs) BatchInput() generated.BatchInputResolver { return batchInputFields{} }

func (r *resolver) PlannedBatch() generated.PlannedBatchResolver { return plannedBatchFields{} }

func (batchInputFields) NodeSelector(ctx context.Context, input *service.BatchInput, list []model.Label) (err error) {
	input.NodeSelector, err = selectorMap(ctx, list)
	return err
}

// selectorMap makes a map of the node selector that is being read.
func selectorMap(ctx context.Context, list []model.Label) (map[string]string, error) {
	return toMap(inputPath(ctx), "key", list, func(l model.Label) (string, string) { return l.Key, l.Value })
}

func (batchFields) NodeSelector(_ context.Context, b *store.Batch) ([]model.Label, error) {
	return LabelList(b.NodeSelector), nil
}

func (summaryFields) NodeSelector(_ context.Context, b *store.BatchSummary) ([]model.Label, error) {
	return LabelList(b.NodeSelector), nil
}

func (plannedBatchFields) NodeSelector(_ context.Context, b *store.PlannedBatch) ([]model.Label, error) {
	return LabelList(b.NodeSelector), nil
}
