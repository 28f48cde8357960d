package service

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// CommandGroup steers a rollout group. Batch is nil except for a resume of one gate.
func (s *Service) CommandGroup(
	ctx context.Context, ref Ref, action Action, batch *int32, w Write,
) (*store.RolloutGroup, error) {
	authorize := s.authorizeGroupSteer
	if enforce.IsStop(action) {
		authorize = s.authorizeGroupStop
	}
	x, err := s.command(ctx, ref, s.groupGetter(authorize), action, batch, w)
	if err != nil {
		return nil, err
	}
	return s.groupReply(ctx, x.group, w), nil
}

// ResizeGroup replaces a rollout group's batches. Those that have started must be sent as they are.
func (s *Service) ResizeGroup(
	ctx context.Context, ref Ref, batches []GroupBatchInput, w Write,
) (*store.RolloutGroup, error) {
	x, err := s.edit(ctx, ref, w, s.groupGetter(s.authorizeGroupSteer), func(x subject) (bool, error) {
		plan, err := s.parseGroupBatches(x.group.Spec.Members, batches)
		if err != nil {
			return false, err
		}
		resized, err := s.replaceBatches(ctx, x, group.Batches(plan), w)
		x.group.Spec.Batches = plan
		return resized, err
	})
	if err != nil {
		return nil, err
	}
	return s.groupReply(ctx, x.group, w), nil
}

// DeleteGroup is Delete for a rollout group. Its members' rollouts go with it.
func (s *Service) DeleteGroup(ctx context.Context, ref Ref, w Write) (*store.RolloutGroup, error) {
	x, err := s.signDeletion(ctx, ref, s.groupGetter(s.authorizeGroupSteer), w)
	if err != nil {
		return nil, err
	}
	reply := s.groupReply(ctx, x.group, w)
	if err := s.deleteSigned(ctx, x, w); err != nil {
		return nil, err
	}
	return reply, nil
}

// groupGetter returns the stored group to an operator whom authorize accepts, if the write's precondition holds.
func (s *Service) groupGetter(authorize func(context.Context, *v1alpha1.RolloutGroup) error) subjectGetter {
	return func(ctx context.Context, ref Ref, w Write) (subject, error) {
		if err := authorizeOn(ctx, ref, auth.Operator); err != nil {
			return subject{}, err
		}
		var g v1alpha1.RolloutGroup
		if err := s.kube.Get(ctx, client.ObjectKey(ref), &g); err != nil {
			return subject{}, explainNotFound(err, nounGroup, ref)
		}
		if err := authorize(ctx, &g); err != nil {
			return subject{}, err
		}
		return standInOf(&g), w.checkPrecondition(&g)
	}
}

// authorizeGroupSteer refuses an operator who could not steer the rollout of every member.
func (s *Service) authorizeGroupSteer(ctx context.Context, g *v1alpha1.RolloutGroup) error {
	if isAdmin(ctx, g.Namespace) {
		return nil
	}
	members, err := drivers.MemberRollouts(ctx, s.kube, g)
	if err != nil {
		return err
	}
	for i, member := range members {
		change, err := s.changeOf(ctx, member)
		if err != nil {
			return err
		}
		if change.BeyondImages {
			const format = "member %s of rollout group %s changes more than a workload's images, " +
				"which needs the role admin in namespace %q"
			return refuse(Forbidden, format, g.Spec.Members[i].Name, g.Name, g.Namespace)
		}
	}
	return nil
}

// authorizeGroupStop is for a pause or an abort, which any operator may give to a group of workloads.
func (s *Service) authorizeGroupStop(ctx context.Context, g *v1alpha1.RolloutGroup) error {
	isOther := func(member v1alpha1.GroupMember) bool {
		_, isWorkload := drivers.WorkloadOf(member.Target.Kind)
		return !isWorkload
	}
	if slices.ContainsFunc(g.Spec.Members, isOther) {
		return s.authorizeGroupSteer(ctx, g)
	}
	return nil
}

// groupReply shows a group that has just been written. The write stands even if the members cannot be read, so then
// they are shown without their rollouts.
func (s *Service) groupReply(ctx context.Context, g *v1alpha1.RolloutGroup, w Write) *store.RolloutGroup {
	now := time.Now()
	members, _ := s.reader.MembersOf(ctx, g)
	if w.DryRun {
		return view.Group(g, members, now)
	}
	return s.reader.ShowGroup(g, members, now)
}
