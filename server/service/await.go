package service

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// MaxWait bounds a wait for a phase.
const MaxWait = time.Hour

// awaited describes a kind of object that has phases.
type awaited[View any] struct {
	noun       string
	collection store.Collection
	// stored is an empty object to read into.
	stored   client.Object
	standing func(*View) (uid string, _ store.Phase)
}

// await returns a view once it is in one of the phases or has ended, or else as it stands after the timeout.
func (a awaited[View]) await(
	ctx context.Context, s *Service, ref Ref, phases []store.Phase, timeout time.Duration,
) (latest *View, err error) {
	if err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	if timeout <= 0 || timeout > MaxWait {
		return nil, invalidField("timeout", "must be above 0 and at most 1 hour, not %s", timeout)
	}
	deadline := time.Now().Add(timeout)

	// Another replica may just have taken a resume, and the cache's Paused from before that must not end the wait. So
	// the stream is made to open no earlier than the version that Kubernetes has now.
	bounded, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	if err := s.kube.Get(bounded, client.ObjectKey(ref), a.stored); err != nil {
		return nil, explainNotFound(err, a.noun, ref)
	}
	s.reader.Stored(a.stored)
	changes, err := s.Stream(ctx, Interest{Collections: []store.Collection{a.collection}, Ref: ref})
	if err != nil {
		return nil, err
	}
	defer changes.Close()

	var wait time.Duration // 0 sets no limit: without the opening state there would be nothing to return.
	for {
		events, err := changes.Next(wait)
		if err != nil {
			return nil, err
		}
		if timedOut := len(events) == 0 && latest != nil; timedOut {
			return latest, nil
		}
		var uid string
		var phase store.Phase
		if len(events) > 0 && !events[0].Deleted {
			latest = ViewOf[View](events[0])
			uid, phase = a.standing(latest)
		}
		if uid != string(a.stored.GetUID()) {
			return nil, refuse(NotFound, "%s %s has been deleted", a.noun, ref.Name)
		}
		if phase.Ended() || slices.Contains(phases, phase) {
			return latest, nil
		}
		wait = max(time.Until(deadline), time.Nanosecond)
	}
}
