package main

import (
	"context"
	"errors"
	"fmt"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// runGroup hands back every target that a group holds. It asks once, after it has said what will roll in each.
func (r *releaser) runGroup(ctx context.Context) error {
	var g v1alpha1.RolloutGroup
	if err := r.kube.Get(ctx, r.key(), &g); err != nil {
		return fmt.Errorf("%w; without the group, release each of its targets by name", err)
	}
	if r.dryRun || r.asks() {
		preview := *r
		preview.dryRun = true
		if err := preview.runMembers(ctx, &g); err != nil || r.dryRun {
			return err
		}
		if !r.confirmed() {
			return errDeclined
		}
	}
	agreed := *r
	agreed.yes = true
	return agreed.runMembers(ctx, &g)
}

// runMembers goes on after a failure, so that one member cannot keep the others locked.
func (r *releaser) runMembers(ctx context.Context, g *v1alpha1.RolloutGroup) error {
	var failures []error
	for _, member := range g.Spec.Members {
		one := *r
		one.target = member.Target
		one.onlyFrom = group.MemberName(g, member.Name)
		err := one.run(ctx)
		if isGone(err) {
			err = r.say("%s is gone, so there is nothing to release.\n", member.Target)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", member.Target, err))
		}
	}
	return errors.Join(failures...)
}
