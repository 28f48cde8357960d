package checks

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// membersAtOnce bounds the requests that one check of a group has under way.
const membersAtOnce = 10

// Member is a member of a group whose checks are due.
type Member struct {
	Rollout *v1alpha1.Rollout
	// Target is nil for a member that has ended.
	Target driver.Snapshot
}

// StartOnGroup is StartOn for a group, whose runs are then those of its stand-in. Members are in the order of its spec.
//
// A check with a variable that only a member has is run for each member that has new pods. Any other is run once.
func (r *Runner) StartOnGroup(ctx context.Context, g *v1alpha1.RolloutGroup, members []Member, due []v1alpha1.Check) {
	if len(due) == 0 {
		return
	}
	g = g.DeepCopy()
	standIn := group.AsRollout(g)
	whole := subjectOf(standIn, nil)
	whole.description.Group = g.Name
	var moved []subject
	for i, member := range members {
		spec := &g.Spec.Members[i]
		whole.description.Members = append(whole.description.Members,
			memberDescription{Name: spec.Name, Target: spec.Target, Images: spec.Images})
		if member.Target == nil || member.Target.Observe().Updated == 0 {
			continue
		}
		one := subjectOf(member.Rollout.DeepCopy(), member.Target)
		one.member = spec.Name
		one.values.Rollout = g.Name
		one.description.Group = g.Name
		one.description.Batch = g.Status.CurrentBatch
		moved = append(moved, one)
	}
	r.start(ctx, standIn, due, func(ctx context.Context, spec v1alpha1.Check) reading {
		if !check.IsAboutTarget(spec) {
			return r.run(ctx, whole, spec)
		}
		isUnfit := func(s subject) bool { return !check.Fits(spec, s.values.Target.Kind) }
		return r.runForEach(ctx, slices.DeleteFunc(slices.Clone(moved), isUnfit), spec)
	})
}

// runForEach returns the worst of the members' results.
func (r *Runner) runForEach(ctx context.Context, members []subject, spec v1alpha1.Check) reading {
	if len(members) == 0 {
		return inconclusive("no member that it fits has new pods")
	}
	results := make([]reading, len(members))
	var runs errgroup.Group
	runs.SetLimit(membersAtOnce)
	for i, member := range members {
		runs.Go(func() error {
			results[i] = r.run(ctx, member, spec)
			results[i].Message = fmt.Sprintf("member %s: %s", member.member, results[i].Message)
			return nil
		})
	}
	_ = runs.Wait() // A run's failure is in its result.
	for _, verdict := range []v1alpha1.Verdict{v1alpha1.VerdictFailed, v1alpha1.VerdictInconclusive} {
		if i := slices.IndexFunc(results, func(result reading) bool { return result.Verdict == verdict }); i >= 0 {
			return results[i]
		}
	}
	return results[0]
}
