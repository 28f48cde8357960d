package gitops

import (
	"testing"

	"tidegate.dev/tidegate/store"
)

// Helm 3 takes any paused Deployment as ready, so its wait ends at the first gate. The rollout is gated all the same.
func TestHelm3IsGatedButStopsWaitingAtADeploymentsGate(t *testing.T) {
	eachKind(t, func(s *site) {
		r := s.newRelease("helm3")
		r.install()
		s.keepsServing()

		upgrade := r.upgrade("v2", "--wait")
		rollout := s.nextGate(pods{"v1": 3, "v2": 1})
		if s.kind == deployment {
			upgrade.WantSuccess()
		} else {
			upgrade.WantWaiting()
		}
		// This is what a pipeline adds, in order to wait to the end.
		status := s.watch()
		status.WantWaiting()
		rollout.Do("resume")
		status.WantSuccess()
		upgrade.WantSuccess()
		s.wantPods(pods{"v2": size})

		r.upgrade("v3").WantSuccess()
		rollout = s.nextGate(pods{"v2": 3, "v3": 1})
		r.rollback().WantSuccess()
		rollout.Await(store.PhaseRolledBack, "TemplateReverted")
		s.wantPods(pods{"v2": size})
		s.awaitHandedBack()
	})
}

// Helm 3 knows no failure but its timeout, and takes a workload that is paused or partitioned as ready.
func TestHelm3DoesNotNoticeARejectedTemplate(t *testing.T) {
	eachKind(t, func(s *site) {
		r := s.newRelease("helm3")
		r.install()
		s.keepsServing()

		s.usePlan(hasty)
		upgrade := r.upgrade(broken, "--wait")
		s.nextRollout().Await(store.PhaseRolledBack, "ProgressDeadlineExceeded")
		upgrade.WantSuccess()
		s.watch().WantFailure("exit status 2")
		s.wantPods(pods{"v1": size})
		s.usePlan(oneAtTheGate)

		r.upgrade("v2").WantSuccess()
		rollout := s.nextGate(pods{"v1": 3, "v2": 1})
		rollout.Do("resume")
		rollout.Await(store.PhaseSucceeded, "Completed")
		s.wantPods(pods{"v2": size})
		s.awaitHandedBack()
	})
}
