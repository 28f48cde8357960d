package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql/handler/transport"

	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type subscriptions struct{ *resolver }

func (r *resolver) Subscription() generated.SubscriptionResolver { return subscriptions{r} }

func (s subscriptions) RolloutChanged(ctx context.Context, namespace, name *string) (<-chan *store.Rollout, error) {
	return follow(ctx, s.resolver, store.Rollouts, namespace, name, func(view *store.Rollout) { view.Deleted = true })
}

func (s subscriptions) SidecarSetChanged(
	ctx context.Context,
	namespace, name *string,
) (<-chan *store.SidecarSet, error) {
	return follow(
		ctx,
		s.resolver,
		store.SidecarSets,
		namespace,
		name,
		func(view *store.SidecarSet) { view.Deleted = true },
	)
}

func (s subscriptions) StandbyPoolChanged(
	ctx context.Context,
	namespace, name *string,
) (<-chan *store.StandbyPool, error) {
	return follow(ctx, s.resolver, store.Pools, namespace, name, func(view *store.StandbyPool) { view.Deleted = true })
}

func (s subscriptions) ClusterChanged(ctx context.Context, name *string) (<-chan *store.Cluster, error) {
	return follow(ctx, s.resolver, store.Clusters, nil, name, func(view *store.Cluster) { view.Deleted = true })
}

func (s subscriptions) PlacementChanged(ctx context.Context, namespace, name *string) (<-chan *store.Placement, error) {
	return follow(
		ctx,
		s.resolver,
		store.Placements,
		namespace,
		name,
		func(view *store.Placement) { view.Deleted = true },
	)
}

func (s subscriptions) BindingChanged(
	ctx context.Context,
	namespace, placement *string,
) (<-chan *store.Binding, error) {
	return follow(
		ctx,
		s.resolver,
		store.Bindings,
		namespace,
		placement,
		func(view *store.Binding) { view.Deleted = true },
	)
}

func follow[T any](
	ctx context.Context,
	r *resolver,
	collection store.Collection,
	namespace, name *string,
	markDeleted func(*T),
) (<-chan *T, error) {
	stream, err := r.service.Stream(
		ctx,
		service.Interest{
			Collections: []store.Collection{collection},
			Ref:         service.Ref{Namespace: orZero(namespace), Name: orZero(name)},
		},
	)
	if err != nil {
		return nil, r.explain(ctx, err)
	}
	views := make(chan *T)
	go func() {
		defer close(views)
		defer stream.Close()
		for {
			events, err := stream.Next(0)
			if err != nil {
				// Once ctx has ended, the transport may be reading the errors.
				if ctx.Err() == nil {
					transport.AddSubscriptionError(ctx, present(ctx, r.explain(ctx, err)))
				}
				return
			}
			for _, view := range viewsOf(events, markDeleted) {
				select {
				case views <- view:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return views, nil
}

// viewsOf returns one null for an opening state that is empty.
func viewsOf[T any](events []service.Event, markDeleted func(*T)) []*T {
	views := make([]*T, max(len(events), 1))
	for i, event := range events {
		if views[i] = service.ViewOf[T](event); event.Deleted {
			views[i] = new(*views[i])
			markDeleted(views[i])
		}
	}
	return views
}
