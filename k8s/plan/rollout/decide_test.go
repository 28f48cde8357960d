package rollout

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

var epoch = time.Unix(1e9, 0)

// replay is a rollout of 10 pods whose first batch of 2 bakes for 30 s and then waits for approval.
type replay struct {
	v1alpha1.Rollout
	seen Observation
	now  time.Time
	step Step
}

type event func(*replay)

func run(events ...event) *replay {
	r := &replay{
		now: epoch,
		seen: Observation{
			Held:     true,
			Claim:    &v1alpha1.Claim{},
			Size:     10,
			Outdated: 10,
			Ready:    10,
			Current:  true,
			Parked:   true,
		},
	}
	r.Generation, r.Spec.Batches = 1, []v1alpha1.Batch{{Replicas: intstr.FromInt32(2), BakeSeconds: 30, Pause: true}}
	r.Spec.Default()
	for _, event := range append([]event{func(*replay) {}}, events...) {
		event(r)
		r.step = Decide(&r.Rollout, &r.seen, r.now)
		r.Status = r.step.Status
	}
	return r
}

func wait(n int32) event { return func(r *replay) { r.now = r.now.Add(seconds(n)) } }

func pods(updated, ready int32) event {
	return func(r *replay) {
		r.seen.Updated = updated
		r.seen.UpdatedReady = ready
		r.seen.Outdated = 10 - updated
		r.seen.Ready = 10 - updated + ready
		r.seen.LastChangeAt = r.now
	}
}

func see(change func(*Observation)) event { return func(r *replay) { change(&r.seen) } }

// say appends a command as kubectl would, without asking whether it is allowed.
func say(action v1alpha1.Action) event {
	return func(r *replay) {
		r.Generation++
		r.Spec.Commands = append(r.Spec.Commands, v1alpha1.Command{Action: action})
	}
}

func TestDecide(t *testing.T) {
	stale, ready := see(func(o *Observation) { o.Current = false }), pods(2, 2)
	restarted := see(func(o *Observation) { o.Restarts, o.Troubles = 1, []Trouble{{Updated: true, Ready: true}} })
	restored := see(func(o *Observation) { o.Reverting, o.Restored = true, true })
	hold, advance := Action{Verb: Hold, Replicas: 2}, Action{Verb: Advance, Replicas: 2, Park: true}
	for name, c := range map[string]struct {
		events []event
		want   string
		action Action
	}{
		"starts": {
			nil, "Rolling ReplacingPods", advance,
		},
		"bakes": {[]event{ready, wait(29)}, "Rolling Baking", advance},
		"not on stale status": {
			[]event{stale, ready}, "Rolling ReplacingPods", advance,
		},
		"not before it is parked": {
			[]event{see(func(o *Observation) { o.Parked = false }), ready}, "Rolling ReplacingPods", advance,
		},
		"waits for approval for ever": {
			[]event{ready, wait(30), wait(9999)}, "Paused AwaitingApproval", advance,
		},
		"an early resume is ignored": {
			[]event{say("resume"), ready, wait(30)}, "Paused AwaitingApproval", advance,
		},
		"goes on": {
			[]event{ready, wait(30), say("resume")}, "Rolling ReplacingPods", Action{Verb: Advance, Replicas: 10},
		},
		"promote waits for readiness": {
			[]event{pods(2, 1), say("promote")}, "Rolling ReplacingPods", Action{Verb: Advance, Replicas: 2},
		},
		"misses the deadline": {
			[]event{wait(600)}, "Paused ProgressDeadlineExceeded", hold,
		},
		"progress moves the deadline": {
			[]event{wait(500), pods(2, 1), wait(599)}, "Rolling ReplacingPods", advance,
		},
		"a flapping pod buys no time": {
			[]event{pods(2, 1), wait(600), pods(2, 0), pods(2, 1), wait(600)}, "Paused ProgressDeadlineExceeded", hold,
		},
		"a pause stops the deadline": {
			[]event{wait(500), say("pause"), wait(9999), say("resume"), wait(99)}, "Rolling ReplacingPods", advance,
		},
		"resume lifts no failure": {
			[]event{wait(600), say("resume")}, "Paused ProgressDeadlineExceeded", hold,
		},
		"retry starts the clock anew": {
			[]event{wait(600), say("retry"), wait(599)}, "Rolling ReplacingPods", advance,
		},
		"a restart fails the bake": {
			[]event{ready, restarted}, "Paused PodsUnhealthy", hold,
		},
		"an old pod's crash does not": {
			[]event{ready, see(func(o *Observation) { o.Troubles = []Trouble{{Lapsed: true}} })},
			"Rolling Baking", advance,
		},
		"abort beats a later promote": {
			[]event{ready, say("abort"), say("promote")}, "RollingBack Aborted", Action{Verb: Revert},
		},
		"hands back before it ends": {
			[]event{say("abort"), restored}, "RollingBack HandingBack", Action{Verb: Release},
		},
		"ends once it is handed back": {
			[]event{say("abort"), restored, see(func(o *Observation) { o.Held = false })},
			"RolledBack Aborted", Action{},
		},
		"keeps the template on success": {
			[]event{say("promote"), pods(10, 10)}, "Rolling HandingBack", Action{Verb: Release, Keep: true},
		},
		"our own downtime is no failure": {
			[]event{func(r *replay) { wait(9999)(r); r.seen.WatchedSince = r.now }}, "Rolling ReplacingPods", advance,
		},
	} {
		r := run(c.events...)
		if got := fmt.Sprint(r.Status.Phase, " ", r.Status.Reason); got != c.want || r.step.Action != c.action {
			t.Errorf("%s: got %s with %+v, want %s with %+v", name, got, r.step.Action, c.want, c.action)
		}
	}
}

func TestWhichCommandsEachStateTakes(t *testing.T) {
	// The letters are for pause, resume, promote, retry and abort: added, harmless or conflict.
	for want, events := range map[string][]event{
		"acaca": nil,
		"haaca": {say("pause")},
		"aaaca": {pods(2, 2), wait(30)},
		"ahaca": {pods(2, 2), wait(30), say("resume")},
		"acaaa": {wait(600)},
		"acaha": {wait(600), say("retry")},
		"achca": {say("promote")},
		"cccch": {say("abort")},
	} {
		var got string
		for _, action := range []v1alpha1.Action{"pause", "resume", "promote", "retry", "abort"} {
			r := run(events...)
			switch added, err := AddCommand(&r.Rollout, v1alpha1.Command{Action: action}, r.now); {
			case err != nil:
				got += "c"
			case added:
				got += "a"
			default:
				got += "h"
			}
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPodsOnTheMoveCostNoStatusWrite(t *testing.T) {
	if r := run(
		pods(1, 0),
		pods(2, 1),
	); r.Status.UpdatedReplicas != 0 ||
		Preview(&r.Rollout, &r.seen, r.now).UpdatedReplicas != 2 {
		t.Errorf("the status counts %d new pods", r.Status.UpdatedReplicas)
	}
}
