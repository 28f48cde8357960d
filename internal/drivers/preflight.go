package drivers

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// TryClaim makes a dry run of the write by which a rollout would take its target, and returns
// kube-apiserver's refusal, or nil. Policies judge by who asks, so the client must be the controller's.
func TryClaim(ctx context.Context, kube client.Client, r *v1alpha1.Rollout, now time.Time) error {
	r = r.DeepCopy()
	r.UID = uuid.NewUUID()
	r.Status = v1alpha1.RolloutStatus{}
	snapshot, err := Load(ctx, read.Live(kube), r, now)
	if err != nil {
		return nil //nolint:nilerr // What cannot be read cannot be judged; the rollout itself would wait for it.
	}
	if seen := snapshot.Observe(); seen.Obstacle != nil || seen.NoChange {
		return nil
	}
	claim := snapshot.Plan(rollout.Action{Verb: rollout.Claim})
	if claim == nil {
		return nil
	}
	result := write.NewExecutor(client.NewDryRunClient(kube)).Do(ctx, claim)
	if write.IsRefusal(result.Err) {
		return result.Err
	}
	return nil
}

// CheckPatch returns the faults that kube-apiserver finds in the template that a rollout's patch makes. The faults
// quote values. Only a workload can be patched, so for any other target there are none.
func CheckPatch(ctx context.Context, kube client.Client, snapshot driver.Snapshot) ([]string, error) {
	if ofWorkload, ok := snapshot.(*workload.Snapshot); ok {
		return ofWorkload.CheckPatch(ctx, kube)
	}
	return nil, nil
}

// UndoStands reports whether a target still has the template that a finished undo gave it, and no rollout holds it.
func UndoStands(ctx context.Context, kube client.Reader, undo *v1alpha1.Rollout, now time.Time) (bool, error) {
	again := &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: undo.Namespace}, Spec: undo.Spec}
	snapshot, err := Scan(ctx, kube, again, now, nil)
	if err != nil || snapshot.Observe().Obstacle != nil {
		return false, err
	}
	ofWorkload, isWorkload := snapshot.(*workload.Snapshot)
	if !isWorkload || undo.Status.Claim == nil {
		return snapshot.Observe().NoChange, nil
	}
	// Admission may have rewritten the template, and the undo's claim has it as it was stored.
	stored, err := driver.ClaimedTemplates(undo)
	if err != nil {
		return false, err
	}
	return driver.Equal(ofWorkload.Object.Template(), stored.Next), nil
}

// CheckWeights returns why the batches of a live rollout that are still to start cannot have their weights at its
// workload's present size, or nil.
func CheckWeights(ctx context.Context, kube client.Reader, r *v1alpha1.Rollout) (*traffic.Unfit, error) {
	if r.Spec.Traffic == nil {
		return nil, nil
	}
	object, _, err := GetWorkload(ctx, kube, r.Namespace, r.Spec.Target)
	routable, canRoute := object.(workload.Routable)
	if !canRoute {
		return nil, err
	}
	own := object.Borrowed()
	if hold := workload.HoldOf(object); hold != nil {
		own = hold.Original
	}
	started := 0
	for _, record := range r.Status.Batches {
		if record.State != v1alpha1.BatchPending {
			started++
		}
	}
	return routable.CheckPlan(&r.Spec, &own, started), nil
}
