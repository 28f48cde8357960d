package driver

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// ErrNotHeld means that there is nothing to release.
var ErrNotHeld = errors.New("no rollout holds it")

// Release is a hand-back that `tidegate release` can describe before it makes it.
type Release struct {
	// Rollout is the name of the rollout that holds the target.
	Rollout string
	// Images are those of the template that stays.
	Images map[string]string
	// Outdated of the target's Size pods or clusters do not run that template, so they will be replaced.
	Outdated, Size int32
	// Consequence says who will replace them. It completes a sentence that begins "Once released, ... and".
	Consequence string
	// Traffic is nil unless a route must be handed back too.
	Traffic *ReleasedTraffic

	Planner Planner
	Keep    bool
}

// ReleasedTraffic is what a workload's hold says of its route.
type ReleasedTraffic struct {
	v1alpha1.Traffic
	// StableRevision is the value of the revision label on the stable pods, and Size how many pods there should be.
	StableRevision string
	Size           int32
}

// Apply makes the hand-back.
func (r *Release) Apply(ctx context.Context, kube client.Client) error {
	action := rollout.Action{Verb: rollout.Release, Keep: r.Keep}
	return Apply(ctx, kube, write.NewExecutor(kube), r.Planner, action)
}

// OneWrite is a Planner for a hand-back that is already worked out.
type OneWrite struct{ Write write.Write }

// Plan returns the write.
func (o OneWrite) Plan(rollout.Action) write.Write { return o.Write }

// GateOpener is a Driver whose targets can keep pods out of service with a readiness gate.
type GateOpener interface {
	// OpenGates puts those pods back in service, and returns how many they are. A dry run only counts them.
	// The target need not exist any more.
	OpenGates(ctx context.Context, kube client.Client, key client.ObjectKey, dryRun bool) (pods int, err error)
}
