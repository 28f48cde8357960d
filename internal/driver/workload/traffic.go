package workload

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Router is a Mechanism that can shift requests too.
type Router interface {
	// CheckRoute gives the observation an obstacle if a rollout that is about to take the workload cannot do that.
	CheckRoute(ctx context.Context, from read.Source, names *v1alpha1.Traffic) error
	// GatherRoute gives the observation its Traffic. It comes after the pods, or alone if the workload is gone.
	GatherRoute(ctx context.Context, from read.Source, names *v1alpha1.Traffic) error
	// KeepLastPods returns the write that lets Kubernetes finish a scale-in which the guard has stopped, or nil.
	KeepLastPods() write.Write
	// ReturnRoute plans the route's part of a hand-back. Once that isDone, the workload may be handed back.
	ReturnRoute(traffic.Step) (_ write.Write, isDone bool)
}

// Routable is an Object whose mechanism is a Router.
type Routable interface {
	// CheckPlan returns why the batches from an index on cannot have their weights. Own is the workload's own settings.
	CheckPlan(spec *v1alpha1.RolloutSpec, own *Borrowed, from int) *traffic.Unfit
}

// Traffic returns the route that the rollout shifts, or nil. One that takes over goes on with its predecessor's.
func (s *Snapshot) Traffic() *v1alpha1.Traffic {
	r := s.Rollout
	own := r.Spec.Traffic.For(r.Spec.Target)
	if hold := s.HoldInPlace(); hold != nil && hold.Traffic != nil && (own == nil || !own.SameBackend(hold.Traffic)) {
		return hold.Traffic
	}
	if own == nil && r.Status.Traffic != nil {
		return &r.Status.Traffic.Traffic
	}
	return own
}

// gatherTraffic reads what a rollout with traffic needs at its stage.
func (s *Snapshot) gatherTraffic(ctx context.Context, from read.Source) error {
	router, canRoute := s.mechanism.(Router)
	names := s.Traffic()
	status := &s.Rollout.Status
	hasTaken := s.Hold != nil || s.claimed != nil || status.Traffic != nil
	switch {
	case !canRoute || names == nil || status.Phase.Ended() || status.SupersededBy != "":
		return nil
	case !hasTaken && s.Seen.Obstacle == nil:
		return s.checkTraffic(ctx, from, router, names)
	case s.CountOnly || s.routeIsOthers():
		return nil
	case s.Hold != nil && s.Hold.Pending && s.Seen.Obstacle == nil && status.Outcome == nil:
		if err := s.awaitRoute(ctx, from, router, names); err != nil {
			return err
		}
	case !hasTaken && s.Object != nil:
		return nil
	}
	return router.GatherRoute(ctx, from, names)
}

func (s *Snapshot) checkTraffic(ctx context.Context, from read.Source, router Router, names *v1alpha1.Traffic) error {
	own := s.Rollout.Spec.Traffic.For(s.Rollout.Spec.Target)
	if own != nil && !own.SameBackend(names) {
		const format = "the live rollout is shifting Service %s in %s; name those, or leave traffic out"
		s.RefuseTraffic(&traffic.Unfit{Field: "traffic", Why: fmt.Sprintf(format, names.Service, names.RouteName())})
		return nil
	}
	return router.CheckRoute(ctx, from, names)
}

// RefuseTraffic gives the observation an obstacle, with the field that it is about.
func (s *Snapshot) RefuseTraffic(unfit *traffic.Unfit) {
	s.Seen.Obstacle = driver.InvalidChange(unfit)
	s.Seen.ObstacleField = unfit.Field
}

// awaitRoute keeps an intercepted change from starting while its route is unfit. That is no reason to reject it at
// once: the tool that has applied the template may be about to apply the route.
func (s *Snapshot) awaitRoute(ctx context.Context, from read.Source, router Router, names *v1alpha1.Traffic) error {
	if s.Hold.Traffic != nil || s.Hold.Withdrawn || s.Rollout.Status.Rollback != nil {
		return nil
	}
	err := router.CheckRoute(ctx, from, names)
	if unfit := s.Seen.Obstacle; unfit != nil {
		s.Seen.Obstacle = nil
		s.Seen.ObstacleField = ""
		s.Seen.Blocked = strings.TrimSuffix(unfit.Message, ".")
		s.routeIsUnfit = true
	}
	return err
}

// routeIsOthers is true once another rollout holds the workload, and has the route and the Services to look after.
func (s *Snapshot) routeIsOthers() bool {
	if s.Hold != nil || s.Object == nil {
		return false
	}
	other := HoldOf(s.Object)
	return other != nil && other.Traffic != nil
}

// releaseWithRoute hands back the route, then the workload, and last deletes the Services.
func (s *Snapshot) releaseWithRoute(action rollout.Action) write.Write {
	next, isDone := s.mechanism.(Router).ReturnRoute(*action.Traffic)
	if next != nil || !isDone || s.Hold == nil {
		return next
	}
	s.hasReturnedRoute = true
	return s.handBack(action.Keep)
}

// confirmWithRoute plans from a new look at everything. A write to the route depends on pods, and one that removes pods
// on the route.
func (s *Snapshot) confirmWithRoute(
	ctx context.Context, kube client.Reader, action rollout.Action,
) (driver.Planner, error) {
	live, err := Driver{s.objectType}.GatherSnapshot(ctx, read.Live(kube), s.Query)
	if err != nil {
		return nil, err
	}
	if live.Seen.Traffic == nil || live.Seen.Size != s.Seen.Size {
		return nil, write.ErrStale
	}
	if action.Verb != rollout.Release {
		if live.Seen.Obstacle != nil || live.Hold.Withdrawn != s.Hold.Withdrawn {
			return nil, write.ErrStale
		}
		return live, nil
	}
	live.freesAll = s.freesAll
	if live.Hold != nil && (live.rejects(action.Keep) || live.resumes(action.Keep)) {
		return live, live.gatherRevisions(ctx, kube, live.Object)
	}
	return live, nil
}
