package resolvers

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
	markDeleted := func(view *store.Rollout) { view.Deleted = true }
	return follow(ctx, s.resolver, store.Rollouts, namespace, name, markDeleted)
}

func (s subscriptions) RolloutGroupChanged(
	ctx context.Context, namespace, name *string,
) (<-chan *store.RolloutGroup, error) {
	markDeleted := func(view *store.RolloutGroup) { view.Deleted = true }
	return follow(ctx, s.resolver, store.Groups, namespace, name, markDeleted)
}

func (s subscriptions) RolloutPolicyChanged(
	ctx context.Context, namespace, name *string,
) (<-chan *store.RolloutPolicy, error) {
	markDeleted := func(view *store.RolloutPolicy) { view.Deleted = true }
	return follow(ctx, s.resolver, store.Policies, namespace, name, markDeleted)
}

func (s subscriptions) SidecarSetChanged(
	ctx context.Context, namespace, name *string,
) (<-chan *store.SidecarSet, error) {
	markDeleted := func(view *store.SidecarSet) { view.Deleted = true }
	return follow(ctx, s.resolver, store.SidecarSets, namespace, name, markDeleted)
}

func (s subscriptions) StandbyPoolChanged(
	ctx context.Context, namespace, name *string,
) (<-chan *store.StandbyPool, error) {
	markDeleted := func(view *store.StandbyPool) { view.Deleted = true }
	return follow(ctx, s.resolver, store.Pools, namespace, name, markDeleted)
}

func (s subscriptions) ClusterChanged(ctx context.Context, name *string) (<-chan *store.Cluster, error) {
	markDeleted := func(view *store.Cluster) { view.Deleted = true }
	return follow(ctx, s.resolver, store.Clusters, nil, name, markDeleted)
}

func (s subscriptions) PlacementChanged(ctx context.Context, namespace, name *string) (<-chan *store.Placement, error) {
	markDeleted := func(view *store.Placement) { view.Deleted = true }
	return follow(ctx, s.resolver, store.Placements, namespace, name, markDeleted)
}

func (s subscriptions) BindingChanged(
	ctx context.Context, namespace, placement *string,
) (<-chan *store.Binding, error) {
	markDeleted := func(view *store.Binding) { view.Deleted = true }
	return follow(ctx, s.resolver, store.Bindings, namespace, placement, markDeleted)
}

// follow sends each change of the matching objects to a channel, until ctx ends or the stream fails.
func follow[T any](
	ctx context.Context, r *resolver, collection store.Collection, namespace, name *string, markDeleted func(*T),
) (<-chan *T, error) {
	stream, err := r.service.Stream(ctx, service.Interest{
		Collections: []store.Collection{collection},
		Ref:         ref(orZero(namespace), orZero(name)),
	})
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
					transport.AddSubscriptionError(ctx, r.present(ctx, r.explain(ctx, err)))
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

// viewsOf returns the view of each event. For an opening state that is empty it returns one null, so that the client
// knows that it has the state.
func viewsOf[T any](events []service.Event, markDeleted func(*T)) []*T {
	views := make([]*T, max(len(events), 1))
	for i, event := range events {
		views[i] = service.ViewOf[T](event)
		if event.Deleted {
			// Other streams share the event's view, so the mark goes on a copy.
			views[i] = new(*views[i])
			markDeleted(views[i])
		}
	}
	return views
}
