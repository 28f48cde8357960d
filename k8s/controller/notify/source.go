package notify

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// source is a resource that has news. The rest of this package knows each of its objects as a Rollout.
type source struct {
	controller string
	newObject  func() client.Object
	asRollout  func(client.Object) *v1alpha1.Rollout
}

var rolloutSource = source{
	controller: "notify",
	newObject:  func() client.Object { return &v1alpha1.Rollout{} },
	asRollout:  func(object client.Object) *v1alpha1.Rollout { return object.(*v1alpha1.Rollout) },
}

var groupSource = source{
	controller: "notify-group",
	newObject:  func() client.Object { return &v1alpha1.RolloutGroup{} },
	asRollout: func(object client.Object) *v1alpha1.Rollout {
		g := object.(*v1alpha1.RolloutGroup)
		r := group.AsRollout(g)
		r.Spec.Images = map[string]string{}
		for _, member := range g.Spec.Members {
			for container, image := range member.Images {
				r.Spec.Images[member.Name+"/"+container] = image
			}
		}
		return r
	},
}

// targetsOf returns a rollout's target, or those of a group's members. A group that is gone has none.
func (c *reconciler) targetsOf(ctx context.Context, r *v1alpha1.Rollout) (targets []v1alpha1.Target, _ error) {
	if !group.IsStandIn(r) {
		return []v1alpha1.Target{r.Spec.Target}, nil
	}
	var g v1alpha1.RolloutGroup
	err := c.cache.Get(ctx, client.ObjectKeyFromObject(r), &g, client.UnsafeDisableDeepCopy)
	if err != nil || g.UID != r.UID {
		return nil, client.IgnoreNotFound(err)
	}
	for _, member := range g.Spec.Members {
		targets = append(targets, member.Target)
	}
	return targets, nil
}
