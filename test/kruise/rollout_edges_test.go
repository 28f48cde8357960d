//go:build kruise && linux

package kruise

import (
	"fmt"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func awaitWords(rollout *rig.Rollout, words string) {
	rollout.Until(words, func(view *store.Rollout) bool { return strings.Contains(view.Message, words) })
}

func TestAScaleInAtAGateLeavesTheLastReadyPodUntilTheApproval(t *testing.T) {
	r := newRolling(t, 2, "{type: InPlaceIfPossible}")
	rollout := r.roll("v2", "batches: [{replicas: 1, pause: true}]")
	rollout.AwaitGate(0)
	r.allow(1, 2, 1)
	r.scale(1)
	r.staysAt(tags{"v1": 1})
	awaitWords(rollout, "would leave none ready")

	r.allow(0, 1, 1)
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
}

func TestAScaleInGivesACrashingImageNoFurtherPod(t *testing.T) {
	r := newRolling(t, 8, "{type: InPlaceIfPossible, maxUnavailable: 50%}")
	r.allow(1, 8, 4)
	rollout := r.roll("v2-crash-loop", "batches: [{replicas: 50%, pause: true}]")
	rollout.Until("failing pods", func(view *store.Rollout) bool { return view.FailingReplicas == 4 })
	r.scale(2)
	rig.Eventually(t, "the scale-in", func() error {
		if left := len(r.pods()); left != 2 {
			return fmt.Errorf("%d pods are left", left)
		}
		return nil
	})
	r.scale(1)
	r.staysAt(tags{"v1": 1})
	r.abort(rollout)
}

func TestReleaseSaysWhatACloneSetsOwnPartitionKeeps(t *testing.T) {
	r := newRolling(t, 6, "{type: InPlaceIfPossible, maxUnavailable: 2, partition: 2}")
	r.roll("v2", "batches: [{replicas: 3, pause: true}]").AwaitGate(0)
	rig.WantWords(t, r.release(), "replaces 1 of its 6 pods", "partition keeps 2")
	r.staysAt(tags{"v1": 4, "v2": 2})
}

// The first pods are not available yet, so the rollback does not wait for any to be ready.
func TestARollbackWaitsForTheGracePeriod(t *testing.T) {
	const spec = `minReadySeconds: 3,
  updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 1, inPlaceUpdateStrategy: {gracePeriodSeconds: 2}}`
	r := rollingOn(newSite(t), webManifest("v1alpha1", "v1", 2, spec))
	rollout := r.roll("v2", "batches: [{replicas: 1, pause: true}]")
	rollout.AwaitGate(0)
	r.abort(rollout)
	if left := r.pods().on(repository + "v2"); len(left) > 0 {
		t.Errorf("%s still has the new image", left[0].Name)
	}
}
