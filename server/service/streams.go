package service

import (
	"context"
	"slices"
	"time"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/stream"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// Event is one object's latest view.
type Event = stream.Event

// ViewOf returns an event's view, which must not be changed. T must be the view of its collection.
func ViewOf[T any](event Event) *T { return stream.ViewOf[T](event.Update) }

// Interest says what a stream follows.
type Interest struct {
	Collections []store.Collection
	// Ref has no name for a whole namespace, and no namespace for all that the caller may see. A binding goes by its
	// placement's name.
	Ref
	// Resumed is set for a caller who has had an earlier stream, which this one must not fall behind.
	Resumed bool
}

// Stream gives the current state and then each change, until Close. It is for one goroutine.
type Stream struct {
	subscription *stream.Subscription
	// held and release are from Hold.
	held    context.Context
	release func()
	service *Service
}

// Stream opens a stream that lasts while ctx, the caller's token and the server do.
func (s *Service) Stream(ctx context.Context, in Interest) (*Stream, error) {
	visible, err := authorizeList(ctx, in.Namespace)
	if err != nil {
		return nil, err
	}
	if err := authorizeInterest(ctx, in); err != nil {
		return nil, err
	}
	held, release, err := s.Hold(ctx)
	if err != nil {
		return nil, err
	}
	var topics []query.Topic
	for _, collection := range in.Collections {
		// Among other collections, clusters are left out for a caller who cannot have them, and are no error.
		if collection == store.Clusters && (in.Namespace != "" || AuthorizeClusters(ctx) != nil) {
			continue
		}
		for _, namespace := range visible.NamespacesToList() {
			topics = append(topics, query.Topic{Collection: collection, Namespace: namespace})
		}
	}
	subscription := s.feed.Subscribe(topics, in.Name, in.Resumed)
	return &Stream{subscription: subscription, held: held, release: release, service: s}, nil
}

// authorizeInterest checks a stream of only clusters, or of one name, beyond what authorizeList does.
func authorizeInterest(ctx context.Context, in Interest) error {
	onlyClusters := slices.Equal(in.Collections, []store.Collection{store.Clusters})
	switch {
	case onlyClusters && in.Namespace != "":
		return invalidField("kind", "clusters belong to no namespace; follow /api/v1/events")
	case onlyClusters:
		return AuthorizeClusters(ctx)
	case in.Name == "":
		return nil
	case in.Namespace == "":
		return invalidField("name", "give its namespace too")
	default:
		return authorizeOn(ctx, in.Ref, auth.Viewer)
	}
}

// Next first returns the whole current state, even if that is empty. Later calls wait for changes,
// and return none if quiet passes first. After an error the stream has ended.
func (s *Stream) Next(quiet time.Duration) ([]Event, error) {
	ctx := s.held
	if quiet > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, quiet)
		defer cancel()
	}
	events, err := s.subscription.Next(ctx)
	switch {
	case err == nil:
		return events, nil
	case s.held.Err() != nil:
		return nil, context.Cause(s.held)
	case ctx.Err() != nil:
		return nil, nil
	}
	s.service.Log.DebugContext(ctx, "A stream ended", "error", err)
	return nil, refuse(Unavailable, "Kubernetes does not answer, so the state is unknown; connect again")
}

// Close frees the stream.
func (s *Stream) Close() {
	s.subscription.Close()
	s.release()
}
