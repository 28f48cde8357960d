// Package driver is the contract between a rollout and the kind of target that it drives.
//
// One step of a rollout has five stages. A driver gathers a Snapshot of the target. From its observation,
// rollout.Decide picks a status and an action. The controller reports the status. The snapshot plans a write towards
// the action. Apply has that write made.
//
// Each kind has a folder below this one. There gather.go has all the reads, observe.go makes an observation of what
// was read, and rules.go plans the writes. The last two use no client and no clock.
package driver

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Driver connects rollouts to one kind of target.
type Driver interface {
	// Kind is the name of the kind's row in package kind.
	Kind() v1alpha1.TargetKind
	// Index prepares an informer cache to serve Gather and Watch.
	Index(ctx context.Context, informers cache.Cache) error
	// Watch reports a target by its name whenever something changes that Gather reads for it.
	Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error
	// Gather reads a rollout's target. A target that is missing or unfit is no error: its observation has an obstacle.
	Gather(ctx context.Context, from read.Source, query Query) (Snapshot, error)
	// GatherRelease reads a held target for `tidegate release`, which has no controller and maybe no Rollout.
	// With keep, the new template is to stay. It returns ErrNotHeld if there is nothing to release.
	GatherRelease(ctx context.Context, kube client.Reader, key client.ObjectKey, keep bool) (*Release, error)
}

// Query is what a driver is asked to gather.
type Query struct {
	// Rollout need not be stored: the API asks about one before it creates it.
	Rollout *v1alpha1.Rollout
	Now     time.Time
	// CountOnly keeps no pod, so that their number costs no memory. The snapshot then has no Pods and must not Plan.
	CountOnly bool
	// EachPod, if set, is shown the pods of a CountOnly query as they are read.
	EachPod func(podstatus.View)
	// Intercepted is true if a policy leaves the workload's template to whoever applies it. It only bears on a Claim.
	Intercepted bool
}

// Snapshot is a target as one rollout found it at one moment.
type Snapshot interface {
	Planner
	// Observe returns what rollout.Decide needs to know. The caller may add to it.
	Observe() *rollout.Observation
	// Change returns what the rollout changes.
	Change() Change
	// Pods returns the target's pods, in no order.
	Pods() []podstatus.View
}

// Planner is the rules of a kind, applied to what has been gathered. It may also be a Confirmer or a FollowUpper.
type Planner interface {
	// Plan returns the next write towards the action, or nil if there is none to make now.
	Plan(action rollout.Action) write.Write
}

// Confirmer is a Planner whose writes depend on objects that they do not change. A write's precondition cannot cover
// those, and a cache may be behind on them.
type Confirmer interface {
	// Confirm reads them again from kube-apiserver, and returns what to plan from, or write.ErrStale.
	Confirm(ctx context.Context, kube client.Reader, action rollout.Action) (Planner, error)
}

// FollowUpper is a Planner that sometimes needs kube-apiserver's reply to one write in order to plan another.
type FollowUpper interface {
	// FollowUp returns the write that must come straight after the last one, or nil, or the error that ends the step.
	FollowUp(action rollout.Action, last write.Result) (write.Write, error)
}
