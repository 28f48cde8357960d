package service

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const nounRollout = "rollout"

// MaxWait bounds a wait for a phase.
const MaxWait = time.Hour

// Rollout returns one rollout.
func (s *Service) Rollout(ctx context.Context, ref Ref) (*store.Rollout, error) {
	return readOne(ctx, s, nounRollout, ref, (*query.Reader).Rollout)
}

// Rollouts lists a namespace's rollouts, or with an empty namespace all that the caller may see. Phase is empty for
// every phase.
func (s *Service) Rollouts(
	ctx context.Context, namespace string, phase store.Phase, paging Paging,
) (store.Page[*store.Rollout], error) {
	inPhase := func(r *query.Reader, ctx context.Context, q query.Query) (store.Page[*store.Rollout], error) {
		return r.Rollouts(ctx, q, phase)
	}
	return readPage(ctx, s, namespace, paging, inPhase)
}

// Pods lists the pods of a rollout's target, in the namespaces that the caller may see.
func (s *Service) Pods(ctx context.Context, ref Ref, paging Paging) (store.Page[store.Pod], error) {
	return s.readPods(ctx, nounRollout, ref, paging, (*query.Reader).Pods)
}

// Await returns a rollout once it is in one of the phases or has ended, or else as it stands after the timeout.
func (s *Service) Await(
	ctx context.Context, ref Ref, phases []store.Phase, timeout time.Duration,
) (latest *store.Rollout, err error) {
	if err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	if timeout <= 0 || timeout > MaxWait {
		return nil, invalidField("timeout", "must be above 0 and at most 1 hour, not %s", timeout)
	}
	deadline := time.Now().Add(timeout)

	// Another replica may just have taken a resume, and the cache's Paused from before that must not end the wait. So
	// the stream is made to open no earlier than the version that Kubernetes has now.
	var stored v1alpha1.Rollout
	bounded, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	if err := s.kube.Get(bounded, client.ObjectKey(ref), &stored); err != nil {
		return nil, explainNotFound(err, nounRollout, ref)
	}
	s.reader.Stored(&stored)
	changes, err := s.Stream(ctx, Interest{Collections: []store.Collection{store.Rollouts}, Ref: ref})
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
		if len(events) == 0 || events[0].Deleted || ViewOf[store.Rollout](events[0]).UID != string(stored.UID) {
			return nil, refuse(NotFound, "rollout %s has been deleted", ref.Name)
		}
		latest = ViewOf[store.Rollout](events[0])
		if latest.Phase.Ended() || slices.Contains(phases, latest.Phase) {
			return latest, nil
		}
		wait = max(time.Until(deadline), time.Nanosecond)
	}
}
