package rollouts

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func isFailing(cause string) func(*store.Rollout) bool {
	return func(view *store.Rollout) bool {
		return view.FailingReplicas == 1 && view.Failing[0].Updated && view.Failing[0].Cause == cause
	}
}

func TestAGateDoesNotOpenOntoACrashingCanary(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"resume", "promote"} {
		t.Run(command, func(t *testing.T) {
			s := newSite(t)
			s.deployment("web:v1", 4)
			s.promises(3, 1)
			r := s.start("web:v2-crash-after-5s", `[{replicas: 1, pause: true}]`)
			r.AwaitGate(0)
			// Between two crashes the canary is ready, and looks like any other pod.
			r.Until("the crash", func(view *store.Rollout) bool { return view.UpdatedReadyReplicas == 0 })
			view := r.Until("the canary to be ready again", func(view *store.Rollout) bool {
				return view.UpdatedReadyReplicas == 1
			})
			if !isFailing("CrashLoopBackOff")(view) || view.Reason != "AwaitingApproval" {
				t.Errorf("the view has %s and the failing pods %+v", view.Reason, view.Failing)
			}

			r.Do(command)
			view = r.Await(store.PhasePaused, "PodsUnhealthy")
			rig.WantWords(t, view.Message, "crashed while the 1st batch waited for approval",
				"CrashLoopBackOff in web-")
			if view.CurrentBatch != 0 {
				t.Errorf("batch %d has started", view.CurrentBatch)
			}
			s.aborts(r)
		})
	}
}

func TestFailingPodsAreNamedAtOnceAndOutliveAnAbort(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 6)
	r := s.start("web:v2-pull-error", `[{replicas: 1}]`)
	view := r.Until("the failing pod", isFailing("ImagePullBackOff"))
	rig.WantWords(t, view.Failing[0].Message, "web:v2-pull-error")
	const failingQuery = `query($in: String!) { rollout(namespace: $in, ` +
		`name: "r") { failingReplicas failing { name cause } } }`
	reply := s.api.GraphQL(failingQuery, map[string]any{"in": s.namespace})
	rig.WantWords(t, string(reply.Body), `"failingReplicas":1`, view.Failing[0].Name, "ImagePullBackOff")

	s.aborts(r)
	ended := r.Get()
	namesCause := func(entry store.HistoryEntry) bool {
		return strings.Contains(entry.Message, "ImagePullBackOff in "+view.Failing[0].Name)
	}
	if !slices.ContainsFunc(ended.History, namesCause) || ended.FailingReplicas != 0 {
		t.Errorf("%d pods are failing, and the history is %+v", ended.FailingReplicas, ended.History)
	}
}

func TestAWatchedAbortCountsThePodsThatServe(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 6, budgets("1", "0"))
	s.start("web:v2", `[{replicas: 2, pause: true}]`).AwaitGate(0)
	binary, err := rig.Binary()
	rig.Must(t, err)
	abort := exec.CommandContext(t.Context(), binary, "rollout", "abort", "r", "--watch", "--namespace", s.namespace)
	abort.Env = []string{"TIDEGATE_URL=" + s.server.URL, "TIDEGATE_TOKEN=" + s.Token("ci", "*=admin")}
	output, err := abort.CombinedOutput()
	rig.WantWords(t, fmt.Sprint(string(output), err), "r RolledBack, 6/6 ready", "exit status 2")
}
