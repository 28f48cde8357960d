package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// UndoGroup starts a group that takes each member of a finished one back to the template that it replaced. Unless the
// input says otherwise, the members return in the reverse order of their start, with their budgets and the deadline.
func (s *Service) UndoGroup(
	ctx context.Context, ref Ref, input GroupUndoInput, o CreateOptions,
) (_ *store.RolloutGroup, created bool, err error) {
	undone, err := s.getGroupToUndo(ctx, ref, input.ImagesOnly, o.Write)
	if err != nil {
		return nil, false, err
	}
	members, err := s.undoMembers(ctx, undone, input.ImagesOnly)
	if err != nil {
		return nil, false, err
	}
	input.ProgressDeadlineSeconds = cmp.Or(input.ProgressDeadlineSeconds, &undone.Spec.ProgressDeadlineSeconds)
	spec, err := s.parseGroupSpec(members, &input.GroupPlanInput)
	if err != nil {
		return nil, false, err
	}
	spec.UndoOf = undone.Name
	request := groupRequest{spec: spec}
	if len(spec.Batches) == 0 {
		request.fallback = batchesFor(members, undone.Spec.Batches)
		spec.Batches = inReverseOrder(request.fallback)
	}
	name := input.Name
	if name == "" && o.IdempotencyKey == "" {
		name, err = s.groupUndoName(ctx, undone, spec)
		if err != nil {
			return nil, false, err
		}
	}
	return s.createGroup(ctx, Ref{ref.Namespace, name}, request, o)
}

// getGroupToUndo is getToUndo for a group, which must have ended.
func (s *Service) getGroupToUndo(
	ctx context.Context, ref Ref, imagesOnly bool, w Write,
) (*v1alpha1.RolloutGroup, error) {
	authorize := s.authorizeGroupSteer
	if imagesOnly {
		authorize = func(context.Context, *v1alpha1.RolloutGroup) error { return nil }
	}
	x, err := s.groupGetter(authorize)(ctx, ref, w)
	if err != nil {
		return nil, err
	}
	if !x.Status.Phase.Ended() {
		return nil, refuse(Conflict, "rollout group %s has not ended; abort it instead", ref.Name)
	}
	return x.group, nil
}

// undoMembers returns a member for each one that has replaced a template. One that was superseded is left out, since
// its undo would take the hotfix away.
func (s *Service) undoMembers(
	ctx context.Context, undone *v1alpha1.RolloutGroup, imagesOnly bool,
) (members []v1alpha1.GroupMember, err error) {
	rollouts, err := drivers.MemberRollouts(ctx, s.kube, undone)
	if err != nil {
		return nil, err
	}
	for i, r := range rollouts {
		original := &undone.Spec.Members[i]
		if r.UID == "" && undone.Status.StartedAt != nil {
			const format = "the rollout of member %s has been deleted, and with it the template to go back to"
			return nil, refuse(Conflict, format, original.Name)
		}
		if r.Status.Claim == nil || r.Status.SupersededBy != "" {
			continue
		}
		members = append(members, v1alpha1.GroupMember{
			Name:           original.Name,
			Target:         original.Target,
			UndoOf:         r.Name,
			ImagesOnly:     imagesOnly,
			MaxSurge:       original.MaxSurge,
			MaxUnavailable: original.MaxUnavailable,
		})
	}
	if len(members) == 0 {
		const format = "rollout group %s replaced no template, or only superseded ones, so there is nothing to undo"
		return nil, refuse(Conflict, format, undone.Name)
	}
	return members, nil
}

// batchesFor returns the part of a plan that moves the members.
func batchesFor(members []v1alpha1.GroupMember, plan []v1alpha1.GroupBatch) (part []v1alpha1.GroupBatch) {
	isOther := func(name string, _ intstr.IntOrString) bool {
		return !slices.ContainsFunc(members, func(m v1alpha1.GroupMember) bool { return m.Name == name })
	}
	for i := range plan {
		batch := plan[i].DeepCopy()
		maps.DeleteFunc(batch.Members, isOther)
		if len(batch.Members) < len(plan[i].Members) {
			batch.NodeSelector = nil // The members that it was for may be gone.
		}
		if len(batch.Members) > 0 {
			part = append(part, *batch)
		}
	}
	return part
}

// inReverseOrder returns batches without gates that bring a plan's members to 100%, those that it starts last first.
func inReverseOrder(plan []v1alpha1.GroupBatch) (reversed []v1alpha1.GroupBatch) {
	started := map[string]bool{}
	for i := range plan {
		starting := map[string]intstr.IntOrString{}
		for name := range plan[i].Members {
			if !started[name] {
				starting[name] = intstr.FromString("100%")
			}
			started[name] = true
		}
		if len(starting) > 0 {
			reversed = append(reversed, v1alpha1.GroupBatch{Members: starting})
		}
	}
	slices.Reverse(reversed)
	return reversed
}

// groupUndoName is undoName for a group.
func (s *Service) groupUndoName(
	ctx context.Context, undone *v1alpha1.RolloutGroup, spec *v1alpha1.RolloutGroupSpec,
) (string, error) {
	latest, unused, err := latestInSeries[v1alpha1.RolloutGroup](ctx, s, undone.Namespace, undoNames(undone))
	switch {
	case latest == nil || err != nil:
		return unused, err
	case latest.Spec.Members[0].ImagesOnly != spec.Members[0].ImagesOnly:
		return unused, nil // It brings back something else.
	case !latest.Status.Phase.Ended():
		return latest.Name, nil
	case latest.Status.Phase != v1alpha1.PhaseSucceeded:
		return unused, nil
	}
	members, err := drivers.MemberRollouts(ctx, s.kube, latest)
	if err != nil {
		return "", err
	}
	for _, member := range members {
		inEffect, err := s.undoIsInEffect(ctx, member)
		if !inEffect {
			return unused, err
		}
	}
	return latest.Name, nil
}
