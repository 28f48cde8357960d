package service

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// MaxWait bounds a wait for a phase.
const MaxWait = time.Hour

// Event is one object's latest view.
type Event = progress.Event

// ViewOf returns an event's view, which must not be changed. T must be the view of its collection.
func ViewOf[T any](event Event) *T { return progress.ViewOf[T](event.Update) }

// Interest says what a stream follows.
type Interest struct {
	Collections []store.Collection
	// Ref has no name for a whole namespace, and no namespace for all that the caller may see. A binding goes by its placement's name.
	Ref
	// Resumed is set for a caller who has had an earlier stream, which this one must not fall behind.
	Resumed bool
}

// Stream gives the current state and then each change, until Close. It is for one goroutine.
type Stream struct {
	subscription *progress.Subscription
	held         context.Context
	release      func()
	service      *Service
}

// Stream opens a stream that lasts while ctx, the caller's token and the server do.
func (s *Service) Stream(ctx context.Context, in Interest) (*Stream, error) {
	q, err := Paging{Limit: 1}.query(ctx, in.Namespace)
	onlyClusters := slices.Equal(in.Collections, []store.Collection{store.Clusters})
	switch {
	case err != nil:
	case onlyClusters && in.Namespace != "":
		err = refuse(Invalid, "kind: clusters belong to no namespace; follow /api/v1/events")
	case onlyClusters:
		err = authorizeClusters(ctx)
	case in.Name != "":
		if in.Namespace == "" {
			return nil, refuse(Invalid, "name: give its namespace too")
		}
		_, err = authorizeOn(ctx, in.Ref, auth.Viewer)
	}
	if err != nil {
		return nil, err
	}
	held, release, err := s.Hold(ctx)
	if err != nil {
		return nil, err
	}
	var topics []progress.Topic
	for _, collection := range in.Collections {
		if collection == store.Clusters && (in.Namespace != "" || authorizeClusters(ctx) != nil) {
			continue
		}
		for _, namespace := range q.NamespacesToList() {
			topics = append(topics, progress.Topic{Collection: collection, Namespace: namespace})
		}
	}
	return &Stream{
		subscription: s.feed.Subscribe(topics, in.Name, in.Resumed),
		held:         held,
		release:      release,
		service:      s,
	}, nil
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

// Await returns a rollout once it is in one of the phases or has ended, or else as it stands after the timeout.
func (s *Service) Await(
	ctx context.Context,
	ref Ref,
	phases []store.Phase,
	timeout time.Duration,
) (view *store.Rollout, err error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	if timeout <= 0 || timeout > MaxWait {
		return nil, refuse(Invalid, "timeout: must be above 0 and at most 1 hour, not %s", timeout)
	}
	deadline := time.Now().Add(timeout)
	// Another replica may just have taken a resume. The cache's Paused from before it must not count.
	var stored v1alpha1.Rollout
	bounded, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	if err := s.kube.Get(bounded, types.NamespacedName(ref), &stored); err != nil {
		return nil, missing(err, "rollout", ref)
	}
	s.views.Stored(&stored)
	stream, err := s.Stream(ctx, Interest{Collections: []store.Collection{store.Rollouts}, Ref: ref})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for quiet := time.Duration(0); ; quiet = max(time.Until(deadline), time.Nanosecond) {
		events, err := stream.Next(quiet)
		if err != nil {
			return nil, err
		}
		if len(events) == 0 && view != nil {
			return view, nil
		}
		if len(events) == 0 || events[0].Deleted || ViewOf[store.Rollout](events[0]).UID != string(stored.UID) {
			return nil, refuse(NotFound, "rollout %s has been deleted", ref.Name)
		}
		if view = ViewOf[store.Rollout](events[0]); view.Phase.Ended() || slices.Contains(phases, view.Phase) {
			return view, nil
		}
	}
}
