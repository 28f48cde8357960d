package service

import (
	"context"
	"time"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// CreateGroup stores a rollout group. If the same request has made one before, it returns that one and false.
func (s *Service) CreateGroup(
	ctx context.Context, namespace string, input *RolloutGroupInput, o CreateOptions,
) (_ *store.RolloutGroup, created bool, err error) {
	auditRolloutName(ctx, input.Name)
	if err := o.checkPrecondition(nil); err != nil {
		return nil, false, err
	}
	if err := authorizeMembers(ctx, namespace, input.Members); err != nil {
		return nil, false, err
	}
	members, err := parseMembers(input.Members)
	if err != nil {
		return nil, false, err
	}
	spec, err := s.parseGroupSpec(members, &input.GroupPlanInput)
	if err != nil {
		return nil, false, err
	}
	return s.createGroup(ctx, Ref{namespace, input.Name}, groupRequest{spec: spec}, o)
}

// authorizeMembers refuses a caller who lacks the highest role that a member needs.
func authorizeMembers(ctx context.Context, namespace string, members []GroupMemberInput) error {
	if err := Authorize(ctx, namespace, auth.Operator); err != nil {
		return err
	}
	for i := range members {
		role := roleToCreate(&RolloutInput{Target: members[i].Target, Patch: members[i].Patch})
		if err := Authorize(ctx, namespace, role); err != nil {
			return refuse(Forbidden, "%s: %v", memberLabel(i, members[i].Name), err)
		}
	}
	return nil
}

// groupRequest is a valid request for a group.
type groupRequest struct {
	// spec has no defaults.
	spec *v1alpha1.RolloutGroupSpec
	// fallback, unless it is nil, takes the place of batches that are against a rule.
	fallback []v1alpha1.GroupBatch
}

// createGroup is create for a group. Without a name in ref, it picks one.
func (s *Service) createGroup(
	ctx context.Context, ref Ref, request groupRequest, o CreateOptions,
) (*store.RolloutGroup, bool, error) {
	g := &v1alpha1.RolloutGroup{Spec: *withGroupDefaults(request.spec)}
	var err error
	g.ObjectMeta, err = newMetadata(ctx, ref, "group", &g.Spec, o.IdempotencyKey)
	if err != nil {
		return nil, false, err
	}
	AttemptOf(ctx).reason = g.Spec.Reason

	var snapshots []driver.Snapshot
	admit := func() (x subject, err error) {
		x, err = s.admitGroupByPolicies(ctx, g, request)
		if err != nil {
			return x, err
		}
		snapshots, err = s.admitMembers(ctx, g)
		return x, err
	}
	earlier, err := s.storeOnce(ctx, g, o.Write, admit)
	if err != nil {
		return nil, false, err
	}
	if earlier != nil {
		repeat := s.groupReply(ctx, earlier.(*v1alpha1.RolloutGroup), Write{})
		repeat.Repeated = true
		return repeat, false, nil
	}
	return newGroupReply(ctx, g, snapshots, o.Write), true, nil
}

// admitGroupByPolicies fills a new group in from the plans that rules require, and holds it to the rules.
func (s *Service) admitGroupByPolicies(
	ctx context.Context, g *v1alpha1.RolloutGroup, request groupRequest,
) (subject, error) {
	terms, err := drivers.LoadGroupTerms(ctx, s.kube, g, s.SystemNamespace)
	if err != nil {
		return subject{}, err
	}
	g.Spec = *request.spec.DeepCopy()
	terms.FillFromPlans(&g.Spec)
	g.Spec.Default()
	if request.fallback != nil && len(terms.JudgePlan(&group.AsRollout(g).Spec, nil)) > 0 {
		g.Spec.Batches = request.fallback
	}
	if err := invalid(s.validateGroupSpec(&g.Spec)); err != nil {
		return subject{}, refuse(Invalid, "the plan that a rule calls for cannot be used: %v", err)
	}
	x := standInOf(g)
	x.Status.Rules = terms.Rules
	return x, explainViolation(ctx, authorOf(ctx).Create(x.Rollout, terms.JudgePlan))
}

// newGroupReply shows a group whose members have no Rollouts yet, with their targets as they were admitted.
func newGroupReply(
	ctx context.Context, g *v1alpha1.RolloutGroup, snapshots []driver.Snapshot, w Write,
) *store.RolloutGroup {
	now := time.Now()
	members := map[string]*store.Rollout{}
	for i, snapshot := range snapshots {
		member := view.Rollout(group.MemberRollout(g, i), snapshot, now)
		if w.DryRun {
			member.Changes = fieldChanges(ctx, g.Namespace, snapshot)
		}
		members[member.Name] = member
	}
	return view.Group(g, members, now)
}
