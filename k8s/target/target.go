// Package target forwards to the drivers under internal/, for programs that were written against it.
//
// Deprecated: Tidegate itself does not use this package, and it gets no new names.
package target

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

var (
	// ErrStale means that a write was not made because what it was based on has changed.
	ErrStale = write.ErrStale
	// ErrNotHeld means that there is nothing to release.
	ErrNotHeld = driver.ErrNotHeld
)

// Write is one change to the cluster. The client must not read from a cache.
type Write func(ctx context.Context, kube client.Client) error

// Change is what a rollout does to its target, without the values that only an admin may see.
type Change driver.Change

// Pod is one of a target's pods.
type Pod podstatus.View

// Target is a snapshot of what a Rollout drives.
type Target interface {
	// Observe returns what a decision needs to know. The caller may add to it.
	Observe() *rollout.Observation
	// Plan returns the next write towards the action, or nil if there is none to make now.
	Plan(action rollout.Action) Write
	// Change returns what the rollout changes.
	Change() Change
	// Pods returns the target's pods, in no order.
	Pods() []Pod
}

type adapter struct{ snapshot driver.Snapshot }

func (a adapter) Observe() *rollout.Observation { return a.snapshot.Observe() }
func (a adapter) Change() Change                { return Change(a.snapshot.Change()) }
func (a adapter) Pods() []Pod                   { return podsOf(a.snapshot.Pods()) }

func (a adapter) Plan(action rollout.Action) Write {
	if a.snapshot.Plan(action) == nil {
		return nil
	}
	return func(ctx context.Context, kube client.Client) error {
		return driver.Apply(ctx, kube, write.NewExecutor(kube), a.snapshot, action)
	}
}

func adapt(snapshot driver.Snapshot, err error) (Target, error) {
	if err != nil {
		return nil, err
	}
	return adapter{snapshot}, nil
}

func podsOf(views []podstatus.View) (pods []Pod) {
	for _, view := range views {
		pods = append(pods, Pod(view))
	}
	return pods
}

// Load reads a rollout's target. A target that is missing or unfit is no error: its observation has an obstacle.
func Load(ctx context.Context, source Source, r *v1alpha1.Rollout, now time.Time) (Target, error) {
	return adapt(drivers.Load(ctx, source.from, r, now))
}

// Scan is Load from kube-apiserver for a caller who only shows the target. It passes the pods to
// see, which may be nil, and keeps none: the result has no Pods, and must not Plan.
func Scan(
	ctx context.Context,
	reader client.Reader,
	r *v1alpha1.Rollout,
	now time.Time,
	see func(Pod),
) (Target, error) {
	var each func(podstatus.View)
	if see != nil {
		each = func(view podstatus.View) { see(Pod(view)) }
	}
	return adapt(drivers.Scan(ctx, reader, r, now, each))
}

// ScanAll scans the targets of rollouts of one namespace.
func ScanAll(ctx context.Context, reader client.Reader, rollouts []*v1alpha1.Rollout, now time.Time) ([]Target, error) {
	snapshots, err := drivers.ScanAll(ctx, reader, rollouts, now)
	if err != nil {
		return nil, err
	}
	targets := make([]Target, len(snapshots))
	for i, snapshot := range snapshots {
		targets[i] = adapter{snapshot}
	}
	return targets, nil
}

// RecordedChange returns the change as far as the Rollout alone tells it.
func RecordedChange(r *v1alpha1.Rollout) Change { return Change(driver.RecordedChange(r)) }

// Release is a planned hand-back that needs no controller.
type Release struct {
	Rollout string
	// Images are those of the template that stays.
	Images map[string]string
	// Replaced of the Pods do not run that template, so they will be replaced. For a placement, both count clusters.
	Replaced, Pods int32
	Write          Write
}

// PlanRelease plans to hand a target back with its previous template, or with keep the new one.
func PlanRelease(
	ctx context.Context, kube client.Reader, namespace string, target v1alpha1.Target, keep bool,
) (*Release, error) {
	d, err := drivers.Of(target.Kind)
	if err != nil {
		return nil, err
	}
	release, err := d.GatherRelease(ctx, kube, client.ObjectKey{Namespace: namespace, Name: target.Name}, keep)
	if err != nil {
		return nil, err
	}
	return &Release{
		Rollout:  release.Rollout,
		Images:   release.Images,
		Replaced: release.Outdated,
		Pods:     release.Size,
		Write:    release.Apply,
	}, nil
}

// PatchPod turns a pod into after, or returns ErrStale if it has changed.
func PatchPod(ctx context.Context, kube client.Client, before, after *corev1.Pod) error {
	return write.NewExecutor(kube).Do(ctx, write.PodPatch(before, after)).Err
}

// Confirm returns ErrStale unless kube-apiserver has this very version of the object.
func Confirm(ctx context.Context, kube client.Client, object client.Object) error {
	return write.Confirm(ctx, kube, object)
}

// WithoutValues names the fields that kube-apiserver refused, but not what is in them.
func WithoutValues(err error) string { return write.WithoutValues(err) }

// Cause says what is wrong with a pod, such as ImagePullBackOff. It is empty for one that may only be starting.
func Cause(pod *corev1.Pod) string { return podstatus.Cause(pod) }
