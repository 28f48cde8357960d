package workload

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Driver is the part of a driver.Driver that every kind of workload shares. The kind's own driver embeds it.
type Driver struct{ Type Type }

// Workload returns the shared part, by which callers tell the driver of a workload from others.
func (d Driver) Workload() Driver { return d }

// Kind implements driver.Driver.
func (d Driver) Kind() v1alpha1.TargetKind { return d.Type.Kind() }

// Gather implements driver.Driver.
func (d Driver) Gather(ctx context.Context, from read.Source, query driver.Query) (driver.Snapshot, error) {
	return d.GatherSnapshot(ctx, from, query)
}

// GatherSnapshot is Gather for callers that know that they have a workload.
func (d Driver) GatherSnapshot(ctx context.Context, from read.Source, query driver.Query) (*Snapshot, error) {
	partial, err := d.Begin(ctx, from, query)
	if err != nil {
		return nil, err
	}
	if err := partial.gatherPods(ctx, from); err != nil {
		return nil, err
	}
	return partial.Finish(ctx, from)
}

// Partial is a snapshot that lacks its pods. The pods of many workloads can then be read in one pass.
type Partial struct {
	snapshot *Snapshot
	// owners are the controllers of the pods that it needs.
	owners []types.UID
}

// Begin reads all but the pods.
func (d Driver) Begin(ctx context.Context, from read.Source, query driver.Query) (*Partial, error) {
	s, err := newSnapshot(d.Type, query)
	if err != nil {
		return nil, err
	}
	object := d.Type.New()
	s.Seen.Obstacle, err = driver.GetTarget(ctx, from, query.Rollout, object)
	if err != nil {
		return nil, err
	}
	if s.Seen.Obstacle != nil {
		return &Partial{snapshot: s}, nil
	}
	s.undone, err = driver.GetUndone(ctx, from, query.Rollout)
	if err != nil {
		return nil, err
	}
	wrapped := d.Type.Wrap(object)
	if query.Rollout.Spec.ToRevision != 0 && s.IsAboutToTake() && from.Uncached != nil {
		if err := s.gatherRevisions(ctx, from.Uncached, wrapped); err != nil {
			return nil, err
		}
	}
	s.setObject(wrapped)
	if err := s.gatherPredecessor(ctx, from); err != nil {
		return nil, err
	}
	owners, err := s.mechanism.GatherOwners(ctx, from)
	if err != nil {
		return nil, err
	}
	return &Partial{snapshot: s, owners: owners}, nil
}

func (p *Partial) gatherPods(ctx context.Context, from read.Source) error {
	s := p.snapshot
	if s.Object == nil {
		return nil
	}
	return from.EachPodOf(ctx, s.Object.GetNamespace(), s.Object.Selector(), p.owners, s.mechanism.AddPod)
}

// Finish completes the snapshot, once it has been given its pods.
func (p *Partial) Finish(ctx context.Context, from read.Source) (*Snapshot, error) {
	s := p.snapshot
	if s.Object == nil {
		return s, s.gatherTraffic(ctx, from)
	}
	if tallier, tallies := s.mechanism.(Tallier); tallies {
		tallier.Tally()
	}
	if blocked := s.mechanism.GatherBlocked(ctx, from); blocked != "" {
		s.Seen.Blocked = blocked
	}
	if s.IsAboutToTake() {
		if err := s.gatherStable(ctx, from); err != nil {
			return nil, err
		}
	}
	if err := s.gatherTraffic(ctx, from); err != nil {
		return nil, err
	}
	if s.Hold == nil || s.Hold.Pending {
		s.Seen.Current = s.mechanism.IsObserved()
	} else {
		s.mechanism.Describe()
	}
	s.judge()
	return s, nil
}

func (s *Snapshot) gatherStable(ctx context.Context, from read.Source) error {
	hold := s.HoldInPlace()
	isKnown := hold != nil && (hold.Inherited || !hold.Pending)
	stable, err := s.mechanism.GatherStable(ctx, from, isKnown)
	if err != nil {
		return err
	}
	s.setStable(stable)
	return nil
}

// gatherPredecessor tells a restart whether the rollout that it takes over from has been turned round.
func (s *Snapshot) gatherPredecessor(ctx context.Context, from read.Source) error {
	if s.predecessor == nil || !s.Rollout.Spec.Restart {
		return nil
	}
	var holder v1alpha1.Rollout
	key := client.ObjectKey{Namespace: s.Object.GetNamespace(), Name: driver.HolderOf(s.Object)}
	if err := from.Targets.Get(ctx, key, &holder); err != nil {
		return client.IgnoreNotFound(err)
	}
	// The preview has an abort that the controller has yet to record.
	s.predecessorRollsBack = rollout.Preview(&holder, nil, s.Now).Rollback != nil
	return nil
}

func (s *Snapshot) gatherRevisions(ctx context.Context, kube client.Reader, workload Object) (err error) {
	s.revisions, err = Driver{s.objectType}.Revisions(ctx, kube, workload)
	s.hasRevisions = err == nil
	return err
}
