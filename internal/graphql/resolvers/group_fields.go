package resolvers

import (
	"context"
	"maps"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// GroupFields resolves the fields of rollout groups, and of their inputs, that differ in shape from REST's.
type GroupFields struct{}

type (
	groupFields            struct{ *resolver }
	memberFields           struct{}
	groupBatchFields       struct{}
	summaryFields          struct{}
	createGroupInputFields struct{}
	groupUndoInputFields   struct{}
	memberInputFields      struct{}
	groupBatchInputFields  struct{}
)

func (r *resolver) RolloutGroup() generated.RolloutGroupResolver { return groupFields{r} }

// GroupMember is part of generated.ResolverRoot.
func (GroupFields) GroupMember() generated.GroupMemberResolver { return memberFields{} }

// GroupBatch is part of generated.ResolverRoot.
func (GroupFields) GroupBatch() generated.GroupBatchResolver { return groupBatchFields{} }

// BatchSummary is part of generated.ResolverRoot.
func (GroupFields) BatchSummary() generated.BatchSummaryResolver { return summaryFields{} }

// CreateRolloutGroupInput is part of generated.ResolverRoot.
func (GroupFields) CreateRolloutGroupInput() generated.CreateRolloutGroupInputResolver {
	return createGroupInputFields{}
}

// GroupUndoInput is part of generated.ResolverRoot.
func (GroupFields) GroupUndoInput() generated.GroupUndoInputResolver { return groupUndoInputFields{} }

// GroupMemberInput is part of generated.ResolverRoot.
func (GroupFields) GroupMemberInput() generated.GroupMemberInputResolver { return memberInputFields{} }

// GroupBatchInput is part of generated.ResolverRoot.
func (GroupFields) GroupBatchInput() generated.GroupBatchInputResolver {
	return groupBatchInputFields{}
}

func (groupFields) Labels(_ context.Context, g *store.RolloutGroup) ([]model.Label, error) {
	return LabelList(g.Labels), nil
}

func (groupFields) UndoOf(_ context.Context, g *store.RolloutGroup) (*string, error) {
	return orNull(g.UndoOf), nil
}

func (memberFields) Rollout(_ context.Context, m *store.GroupMember) (*string, error) {
	return orNull(m.Rollout), nil
}

func (memberFields) Images(_ context.Context, m *store.GroupMember) ([]model.ContainerImage, error) {
	return imageList(m.Images)
}

func (memberFields) PreviousImages(_ context.Context, m *store.GroupMember) ([]model.ContainerImage, error) {
	return imageList(m.PreviousImages)
}

func (memberFields) UndoOf(_ context.Context, m *store.GroupMember) (*string, error) {
	return orNull(m.UndoOf), nil
}

func (groupBatchFields) Members(_ context.Context, b *store.GroupBatch) ([]model.MemberShare, error) {
	return shareList(b.Members), nil
}

func (groupBatchFields) NodeSelector(_ context.Context, b *store.GroupBatch) ([]model.Label, error) {
	return LabelList(b.NodeSelector), nil
}

func (groupBatchFields) Gate(_ context.Context, b *store.GroupBatch) (*store.Gate, error) {
	return orNull(b.Gate), nil
}

func (summaryFields) Members(_ context.Context, b *store.BatchSummary) ([]model.MemberShare, error) {
	return shareList(b.Members), nil
}

func (createGroupInputFields) Labels(
	_ context.Context, input *model.CreateRolloutGroupInput, list []model.Label,
) (err error) {
	input.Labels, err = labelMap(list)
	return err
}

func (groupUndoInputFields) Labels(_ context.Context, input *service.GroupUndoInput, list []model.Label) (err error) {
	input.Labels, err = labelMap(list)
	return err
}

func (memberInputFields) Images(
	ctx context.Context, input *service.GroupMemberInput, list []model.ContainerImage,
) (err error) {
	input.Images, err = imageMap(inputPath(ctx), list)
	return err
}

func (groupBatchInputFields) Members(
	ctx context.Context, input *service.GroupBatchInput, list []model.MemberShare,
) (err error) {
	split := func(share model.MemberShare) (string, store.IntOrPercent) { return share.Member, share.Replicas }
	input.Members, err = toMap(inputPath(ctx), "member", list, split)
	return err
}

func (groupBatchInputFields) NodeSelector(
	ctx context.Context, input *service.GroupBatchInput, list []model.Label,
) (err error) {
	input.NodeSelector, err = selectorMap(ctx, list)
	return err
}

// inputPath returns the path of the field that is being read in an item of a list, such as members[1].images.
func inputPath(ctx context.Context) string {
	path := graphql.GetPath(ctx)
	return path[max(0, len(path)-3):].String()
}

// shareList returns nil for none.
func shareList(shares map[string]store.IntOrPercent) (list []model.MemberShare) {
	for _, member := range slices.Sorted(maps.Keys(shares)) {
		list = append(list, model.MemberShare{Member: member, Replicas: shares[member]})
	}
	return list
}
