// Package drivers passes each question about a target to the driver of the target's kind.
package drivers

import (
	"context"
	"fmt"
	"iter"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/cloneset"
	"tidegate.dev/tidegate/internal/driver/daemonset"
	"tidegate.dev/tidegate/internal/driver/deployment"
	"tidegate.dev/tidegate/internal/driver/placement"
	"tidegate.dev/tidegate/internal/driver/sidecarset"
	"tidegate.dev/tidegate/internal/driver/statefulset"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// all has a driver for each row of package kind.
var all = []driver.Driver{
	deployment.New(),
	statefulset.New(),
	daemonset.New(),
	cloneset.New(),
	sidecarset.Driver{},
	placement.Driver{},
}

// Of returns the driver of a kind.
func Of(name v1alpha1.TargetKind) (driver.Driver, error) {
	for _, d := range all {
		if d.Kind() == name {
			return d, nil
		}
	}
	return nil, fmt.Errorf("%q is not a kind of target; use %s", name, kind.Either(nil))
}

// WorkloadOf returns what the driver of a kind with a pod template has in common with the others of its sort.
func WorkloadOf(name v1alpha1.TargetKind) (_ workload.Driver, isWorkload bool) {
	d, _ := Of(name) // An unknown kind is no workload.
	shared, isWorkload := d.(interface{ Workload() workload.Driver })
	if !isWorkload {
		return workload.Driver{}, false
	}
	return shared.Workload(), true
}

// GetWorkload reads a target if it is a workload. The object is nil unless it is one and exists. It may belong to a
// cache, and must not be changed.
func GetWorkload(
	ctx context.Context, from client.Reader, namespace string, target v1alpha1.Target,
) (_ workload.Object, isWorkload bool, _ error) {
	d, isWorkload := WorkloadOf(target.Kind)
	if !isWorkload {
		return nil, false, nil
	}
	object := d.Type.New()
	key := client.ObjectKey{Namespace: namespace, Name: target.Name}
	if err := from.Get(ctx, key, object, client.UnsafeDisableDeepCopy); err != nil {
		return nil, true, client.IgnoreNotFound(err)
	}
	return d.Type.Wrap(object), true, nil
}

// Workloads yields each kind with a pod template, as WorkloadOf returns it.
func Workloads() iter.Seq2[v1alpha1.TargetKind, workload.Driver] {
	return func(yield func(v1alpha1.TargetKind, workload.Driver) bool) {
		for _, d := range all {
			if shared, isWorkload := WorkloadOf(d.Kind()); isWorkload && !yield(d.Kind(), shared) {
				return
			}
		}
	}
}

// Revisions reads a workload's revisions from kube-apiserver, the lowest number first.
func Revisions(
	ctx context.Context, kube client.Reader, namespace string, target v1alpha1.Target,
) ([]workload.Revision, error) {
	d, isWorkload := WorkloadOf(target.Kind)
	if !isWorkload {
		return nil, fmt.Errorf("only a %s has revisions", kind.Either(kind.IsWorkload))
	}
	object := d.Type.New()
	if err := kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: target.Name}, object); err != nil {
		return nil, err
	}
	return d.Revisions(ctx, kube, d.Type.Wrap(object))
}

// Load reads a rollout's target. The rollout need not be stored. A target that is missing or
// unfit is no error: its observation has an obstacle.
func Load(ctx context.Context, from read.Source, r *v1alpha1.Rollout, now time.Time) (driver.Snapshot, error) {
	return gather(ctx, from, driver.Query{Rollout: r, Now: now})
}

// Scan is Load from kube-apiserver for a caller who only shows the target. It shows the pods to the
// given function, unless that is nil, and keeps none: the result has no Pods, and must not Plan.
func Scan(
	ctx context.Context, kube client.Reader, r *v1alpha1.Rollout, now time.Time, each func(podstatus.View),
) (driver.Snapshot, error) {
	return gather(ctx, read.Live(kube), driver.Query{Rollout: r, Now: now, CountOnly: true, EachPod: each})
}

// ScanAll scans the targets of rollouts of one namespace, with fewer reads than a Scan of each would make.
func ScanAll(
	ctx context.Context, kube client.Reader, rollouts []*v1alpha1.Rollout, now time.Time,
) ([]driver.Snapshot, error) {
	from := read.Live(kube)
	snapshots := make([]driver.Snapshot, len(rollouts))
	var partials []*workload.Partial
	var places []int
	for i, r := range rollouts {
		query := driver.Query{Rollout: r, Now: now, CountOnly: true}
		shared, isWorkload := WorkloadOf(r.Spec.Target.Kind)
		if !isWorkload {
			snapshot, err := gather(ctx, from, query)
			if err != nil {
				return nil, err
			}
			snapshots[i] = snapshot
			continue
		}
		partial, err := shared.Begin(ctx, from, query)
		if err != nil {
			return nil, readError(r, err)
		}
		partials = append(partials, partial)
		places = append(places, i)
	}
	if err := workload.GatherPods(ctx, kube, partials); err != nil {
		return nil, err
	}
	for i, partial := range partials {
		snapshot, err := partial.Finish(ctx, from)
		if err != nil {
			return nil, readError(rollouts[places[i]], err)
		}
		snapshots[places[i]] = snapshot
	}
	return snapshots, nil
}

func gather(ctx context.Context, from read.Source, query driver.Query) (driver.Snapshot, error) {
	d, err := Of(query.Rollout.Spec.Target.Kind)
	if err != nil {
		return nil, readError(query.Rollout, err)
	}
	snapshot, err := d.Gather(ctx, from, query)
	if err != nil {
		return nil, readError(query.Rollout, err)
	}
	return snapshot, nil
}

func readError(r *v1alpha1.Rollout, err error) error {
	return fmt.Errorf("reading %s: %w", r.Spec.Target, err)
}
