package graph

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/internal/graphql/resolvers"
	"tidegate.dev/tidegate/store"
)

// BatchResolver resolves the fields of Batch.
//
// Deprecated: Use NewHandler.
type BatchResolver interface {
	Gate(ctx context.Context, obj *store.Batch) (*store.Gate, error)
}

type batchAdapter struct{ BatchResolver }

func (a rootAdapter) Batch() generated.BatchResolver { return batchAdapter{a.ResolverRoot.Batch()} }

// PlannedBatch is never called, since the adapter serves no policy.
func (rootAdapter) PlannedBatch() generated.PlannedBatchResolver { return nil }

func (batchAdapter) NodeSelector(_ context.Context, b *store.Batch) ([]model.Label, error) {
	return resolvers.LabelList(b.NodeSelector), nil
}
