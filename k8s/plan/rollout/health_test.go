package rollout

import (
	"fmt"
	"slices"
	"testing"
)

// crash has a new pod crash, and be ready again at once.
func crash(r *replay) {
	r.seen.Troubles = []Trouble{{Pod: "web-a", Updated: true, Ready: true, Cause: "CrashLoopBackOff", CrashedAt: r.now}}
}

func TestAGateOpensOnlyOntoHealthyPods(t *testing.T) {
	atGate := []event{pods(2, 2), wait(30), wait(5)}
	resume := say("resume")
	resumeFirstFormat := func(r *replay) {
		r.Status.Batches[0].WaitingSince = nil
		resume(r)
	}
	for name, c := range map[string]struct {
		events []event
		want   string
	}{
		"a crash is shown, and fails nothing": {
			append(atGate, crash), "AwaitingApproval at 0 with 1 failing",
		},
		"resume fails the batch": {
			append(atGate, crash, wait(599), resume), "PodsUnhealthy at 0 with 0 failing",
		},
		"so does promote": {
			append(atGate, crash, say("promote")), "PodsUnhealthy at 0 with 0 failing",
		},
		"a second promote lifts that": {
			append(atGate, crash, say("promote"), say("promote")), "ReplacingPods at 1 with 0 failing",
		},
		"an old crash is forgotten": {
			append(atGate, crash, wait(600), resume), "ReplacingPods at 1 with 0 failing",
		},
		"a crash at the start does not count": {
			slices.Concat([]event{crash, wait(1)}, atGate, []event{resume}), "ReplacingPods at 1 with 0 failing",
		},
		"retry comes back to the gate": {
			append(atGate, crash, resume, say("retry"), wait(30)), "AwaitingApproval at 0 with 0 failing",
		},
		"also after a promote": {
			append(atGate, crash, say("promote"), say("retry"), wait(30)), "AwaitingApproval at 0 with 0 failing",
		},
		"an unready pod holds the next back": {
			append(atGate, pods(2, 1), resume), "ReplacingPods at 0 with 0 failing",
		},
		"a gate of the first format judges too": {
			append(atGate, crash, resumeFirstFormat), "PodsUnhealthy at 0 with 0 failing",
		},
	} {
		r := run(c.events...)
		got := fmt.Sprintf(
			"%s at %d with %d failing",
			r.Status.Reason,
			r.Status.CurrentBatch,
			len(Failing(&r.Status, &r.seen, r.now)),
		)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
