package service

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// maxParallelMembers bounds the members of one request that are judged at once.
const maxParallelMembers = 8

// admitMembers is admitRollout for each member of a new group. It returns their targets, in the order of the spec.
func (s *Service) admitMembers(ctx context.Context, g *v1alpha1.RolloutGroup) ([]driver.Snapshot, error) {
	groups, err := s.liveGroups(ctx, g.Namespace)
	if err != nil {
		return nil, err
	}
	snapshots := make([]driver.Snapshot, len(g.Spec.Members))
	failures := make([]error, len(g.Spec.Members))
	var members errgroup.Group
	members.SetLimit(maxParallelMembers)
	for i := range g.Spec.Members {
		members.Go(func() error {
			snapshots[i], failures[i] = s.admitMember(ctx, group.MemberRollout(g, i), groups)
			return nil
		})
	}
	_ = members.Wait() // Each failure is kept, so that the refusal does not depend on which came first.
	return snapshots, s.refuseMembers(ctx, g, failures)
}

func (s *Service) admitMember(
	ctx context.Context, r *v1alpha1.Rollout, groups groupsByTarget,
) (driver.Snapshot, error) {
	if err := s.checkFree(ctx, r.Namespace, r.Spec.Target, groups, waitOrAbort); err != nil {
		return nil, err
	}
	return s.admitRollout(ctx, r)
}

// refuseMembers makes one refusal of the members' failures, or returns nil if they have none. It names every member
// that is invalid, unless one has failed in another way.
func (s *Service) refuseMembers(ctx context.Context, g *v1alpha1.RolloutGroup, failures []error) error {
	var messages []string
	var faults []FieldError
	for i, failure := range failures {
		if failure == nil {
			continue
		}
		refusal := s.Explain(ctx, failure)
		message := memberLabel(i, g.Spec.Members[i].Name) + ": " + refusal.Message
		if refusal.Code != Invalid {
			return &Error{Code: refusal.Code, Message: message}
		}
		messages = append(messages, message)
		faults = append(faults, memberFaults(i, refusal)...)
	}
	if len(messages) == 0 {
		return nil
	}
	return invalidAt(JoinFaults(messages), faults...)
}

// memberFaults gives the faults of a member's own rollout their paths in the group.
func memberFaults(index int, refusal *Error) (faults []FieldError) {
	own := []FieldError{{Message: refusal.Message}}
	if refusal.Fields != nil {
		own = *refusal.Fields
	}
	for _, fault := range own {
		fault.Path = strings.TrimSuffix(fmt.Sprintf("members[%d].%s", index, fault.Path), ".")
		faults = append(faults, fault)
	}
	return faults
}

func memberLabel(index int, name string) string {
	return fmt.Sprintf("members[%d] (%.63s)", index, name)
}
