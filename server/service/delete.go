package service

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

// Delete removes a rollout. A live one is aborted, and stays until its target is handed back. Under rules that is an
// override, and the controller carries it out.
func (s *Service) Delete(ctx context.Context, ref Ref, w Write) (*store.Rollout, error) {
	x, err := s.signDeletion(ctx, ref, s.outsideGroups(s.getToSteer), w)
	if err != nil {
		return nil, err
	}
	reply := s.rolloutReply(ctx, x.Rollout, w)
	if err := s.deleteSigned(ctx, x, w); err != nil {
		return nil, err
	}
	return reply, nil
}

// signDeletion records who deletes the subject.
func (s *Service) signDeletion(ctx context.Context, ref Ref, get subjectGetter, w Write) (subject, error) {
	// The controller would abort a deleted rollout anyway, but its history could not say who had asked.
	abort := v1alpha1.Command{Action: Abort, Actor: actorOf(ctx), Reason: w.Reason}
	return s.edit(ctx, ref, w, get, func(x subject) (bool, error) {
		_, err := s.loadRules(ctx, x)
		if err != nil {
			return false, err
		}
		if len(x.Status.Rules) > 0 {
			AttemptOf(ctx).override, err = authorOf(ctx).Delete(x.Rollout, w.why())
			return true, explainViolation(ctx, err)
		}
		added, _ := rollout.AddCommand(x.Rollout, abort, time.Now()) // One that cannot be aborted can still be deleted.
		return added, nil
	})
}

// deleteSigned deletes the subject, unless that is left to the controller.
func (s *Service) deleteSigned(ctx context.Context, x subject, w Write) error {
	if rollout.Deletion(x.Rollout) != nil {
		return nil
	}
	err := s.writer(w).Delete(ctx, x.object(), client.Preconditions{UID: &x.UID})
	// A conflict means that the name is another object's by now.
	alreadyGone := apierrors.IsNotFound(err) || apierrors.IsConflict(err)
	if err != nil && !alreadyGone {
		return err
	}
	s.recordDeleted(w, x.object())
	return nil
}
