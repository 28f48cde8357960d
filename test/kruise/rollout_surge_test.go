//go:build kruise && linux

package kruise

import (
	"testing"

	"tidegate.dev/tidegate/store"
)

// The default maxUnavailable of 20% allows no pod of 1 to be down. A paused CloneSet would round that up.
func TestGoingBackFromABrokenSurgeKeepsTheOnlyReadyPod(t *testing.T) {
	r := newRolling(t, 1, "{type: ReCreate, maxSurge: 1}")
	r.allow(1, 2, 1)
	broken := r.roll("v2-crash-loop", "batches: [{replicas: 100%}]")
	broken.Until("a failing pod", func(view *store.Rollout) bool { return view.FailingReplicas == 1 })
	r.roll("v1", "supersede: true, batches: [{replicas: 100%}]").Await(store.PhaseSucceeded, "Completed")
	r.wantPods(tags{"v1": 1})
	r.wantFirstPods(1)
	r.wantHandedBack("v1")
}

func TestAGateHandsBackAPercentageThatItHasRoundedDown(t *testing.T) {
	r := newRolling(t, 7, "{type: ReCreate, maxSurge: 25%, maxUnavailable: 25%}")
	r.allow(6, 9, 3)
	rollout := r.roll("v2", "batches: [{replicas: 3, pause: true}]")
	rollout.AwaitGate(0)
	r.awaitPods(tags{"v1": 4, "v2": 3})
	r.abort(rollout)
	r.wantHandedBack("v1")
}
