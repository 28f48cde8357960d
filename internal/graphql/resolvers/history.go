package resolvers

import (
	"context"

	"tidegate.dev/tidegate/graph/model"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type recordFields struct{}

func (r *resolver) HistoryRecord() generated.HistoryRecordResolver { return recordFields{} }

func (q queries) History(
	ctx context.Context, namespace, actor, target *string, actions []string, since, until, label *string,
	overridesOnly bool, first int32, after *string,
) (*model.HistoryRecordConnection, error) {
	filter := service.HistoryFilter{
		Actor:         orZero(actor),
		Target:        orZero(target),
		Actions:       actions,
		Since:         orZero(since),
		Until:         orZero(until),
		Label:         orZero(label),
		OverridesOnly: overridesOnly,
	}
	page, err := q.service.History(ctx, orZero(namespace), filter, paging(first, after))
	return (*model.HistoryRecordConnection)(connection(page, after)), q.explain(ctx, err)
}

func (recordFields) Group(_ context.Context, r *store.HistoryRecord) (*string, error) {
	return orNull(r.Group), nil
}

func (recordFields) Images(_ context.Context, r *store.HistoryRecord) ([]model.ContainerImage, error) {
	return imageList(r.Images)
}

func (recordFields) Labels(_ context.Context, r *store.HistoryRecord) ([]model.Label, error) {
	return LabelList(r.Labels), nil
}

func (recordFields) Message(_ context.Context, r *store.HistoryRecord) (*string, error) {
	return orNull(r.Message), nil
}
