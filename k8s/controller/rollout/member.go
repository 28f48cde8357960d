package rollout

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// groupOf returns the group that a rollout names, or nil if it names none or that is gone. It must not be changed.
func (c *environment) groupOf(ctx context.Context, r *v1alpha1.Rollout) (*v1alpha1.RolloutGroup, error) {
	if r.Spec.Group == "" {
		return nil, nil
	}
	var g v1alpha1.RolloutGroup
	err := c.cache.Get(ctx, groupKey(r), &g, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) || (err == nil && g.UID != group.UIDOf(r)) {
		// A member without a group rolls back or is deleted, and the cache may only be behind.
		g = v1alpha1.RolloutGroup{}
		err = c.kube.Get(ctx, groupKey(r), &g)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &g, nil
}

func groupKey(member *v1alpha1.Rollout) client.ObjectKey {
	return client.ObjectKey{Namespace: member.Namespace, Name: member.Spec.Group}
}

// takeGroupsPlan passes a resize of a group on to a member, and takes back what anyone else has made of its plan. It
// reports whether the plan had to change. The group may be nil.
func (c *reconciler) takeGroupsPlan(
	ctx context.Context, r *v1alpha1.Rollout, g *v1alpha1.RolloutGroup,
) (differed bool, _ error) {
	if g == nil || r.Status.Outcome != nil {
		return false, nil
	}
	index := group.IndexOf(g, r)
	if index < 0 {
		return false, nil
	}
	edited := group.WithPlan(g, index, r)
	if edited == nil {
		return false, nil
	}
	if err := write.Confirm(ctx, c.kube, g); err != nil {
		return true, err
	}
	return true, c.kube.Update(ctx, edited, client.FieldOwner(write.FieldManager))
}

// retireMember keeps a member that has ended for as long as its group, which may yet be undone. The garbage collector
// would delete it then too, but not under rules.
func (c *environment) retireMember(ctx context.Context, r *v1alpha1.Rollout) error {
	g, err := c.groupOf(ctx, r)
	if err != nil || (g != nil && g.UID == group.UIDOf(r)) {
		return err
	}
	return c.delete(ctx, r)
}
