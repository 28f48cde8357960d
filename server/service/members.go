package service

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// memberError is the refusal to steer a group's member by itself.
type memberError struct{ member *v1alpha1.Rollout }

func (e *memberError) Error() string { return e.Unwrap().Error() }

// Unwrap returns what the caller is told.
func (e *memberError) Unwrap() error {
	const format = "rollout %s is a member of rollout group %s; steer, resize or delete the group instead"
	return refuse(Conflict, format, e.member.Name, e.member.Spec.Group)
}

// outsideGroups makes a getter of subjects that refuses a group's member. One whose group is gone is on its own.
func (s *Service) outsideGroups(get func(context.Context, Ref, Write) (*v1alpha1.Rollout, error)) subjectGetter {
	return func(ctx context.Context, ref Ref, w Write) (subject, error) {
		r, err := get(ctx, ref, w)
		if err != nil || r.Spec.Group == "" {
			return subject{Rollout: r}, err
		}
		var g v1alpha1.RolloutGroup
		if err := s.kube.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Group}, &g); err != nil {
			return subject{Rollout: r}, client.IgnoreNotFound(err)
		}
		if group.IndexOf(&g, r) < 0 {
			return subject{Rollout: r}, nil
		}
		return subject{}, &memberError{member: r}
	}
}

// abortThroughGroup aborts a member's group, and returns the member. That turns round when the group has it do so.
func (s *Service) abortThroughGroup(ctx context.Context, member *v1alpha1.Rollout, w Write) (*store.Rollout, error) {
	AttemptOf(ctx).group = member.Spec.Group
	w.Versions = nil // They were the member's.
	ref := Ref{member.Namespace, member.Spec.Group}
	if _, err := s.command(ctx, ref, s.groupGetter(s.authorizeGroupStop), Abort, nil, w); err != nil {
		return nil, err
	}
	return s.rolloutReply(ctx, member, w), nil
}
