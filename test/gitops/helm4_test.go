package gitops

import (
	"testing"

	"tidegate.dev/tidegate/store"
)

func TestHelm4WaitsAtTheGateAndSucceedsOnceApproved(t *testing.T) {
	eachKind(t, func(s *site) {
		r := s.newRelease("helm4")
		r.install()
		s.keepsServing()

		upgrade := r.upgrade("v2", "--wait")
		rollout := s.nextGate(pods{"v1": 3, "v2": 1})
		upgrade.WantWaiting()
		r.upgrade("v3").WantFailure("another operation")
		rollout.Do("resume")
		upgrade.WantSuccess()
		s.wantPods(pods{"v2": size})
		rollout.Await(store.PhaseSucceeded, "Completed")
		s.awaitHandedBack()

		// Going back from a release that succeeded is a change like any other.
		rollback := r.rollback()
		rollout = s.nextGate(pods{"v1": 1, "v2": 3})
		rollback.WantWaiting()
		rollout.Do("resume")
		rollback.WantSuccess()
		s.wantPods(pods{"v1": size})
	})
}

func TestHelm4FailsOnAnImageThatCannotBePulledAndGoesOnFromThere(t *testing.T) {
	eachKind(t, func(s *site) {
		r := s.newRelease("helm4")
		r.install()
		s.keepsServing()

		s.usePlan(hasty)
		upgrade := r.upgrade(broken, "--wait")
		rollout := s.nextRollout()
		upgrade.WantFailure("UPGRADE FAILED")
		s.wantPods(pods{"v1": size})
		rollout.Await(store.PhaseRolledBack, "ProgressDeadlineExceeded")
		s.usePlan(oneAtTheGate)

		r.rollback().WantSuccess()
		s.wantPods(pods{"v1": size})
		s.awaitHandedBack()
		s.wantNoNewRollout()

		upgrade = r.upgrade("v2", "--wait")
		s.nextGate(pods{"v1": 3, "v2": 1}).Do("abort")
		upgrade.WantFailure("UPGRADE FAILED")
		s.wantPods(pods{"v1": size})

		// Helm does not wait for a Deployment that is paused in the reply to its write, and kubectl reads no condition
		// of a StatefulSet.
		again := r.upgrade("v2", "--wait")
		status := s.rolloutStatus()
		if s.kind == deployment {
			again.WantSuccess()
			status.WantFailure("exceeded its progress deadline")
		} else {
			again.WantFailure("Tidegate rolled this template back")
			status.WantSuccess()
		}
		s.watch().WantFailure("exit status 2")
		s.wantPods(pods{"v1": size})
		s.wantNoNewRollout()

		// This time the rejected template is still in the spec, and must not fail the fix.
		upgrade = r.upgrade("v3", "--wait")
		rollout = s.nextGate(pods{"v1": 3, "v3": 1})
		upgrade.WantWaiting()
		rollout.Do("resume")
		upgrade.WantSuccess()
		s.wantPods(pods{"v3": size})
	})
}

func TestHelm4UpgradesAndRollsBackAtAGate(t *testing.T) {
	eachKind(t, func(s *site) {
		r := s.newRelease("helm4")
		r.install()
		s.keepsServing()

		// Helm's timeout ends only Helm's wait.
		r.upgrade("v2", "--wait", "--timeout=2s").WantFailure("UPGRADE FAILED")
		first := s.nextGate(pods{"v1": 3, "v2": 1})
		r.rollback().WantSuccess()
		s.wantPods(pods{"v1": size})
		first.Await(store.PhaseRolledBack, "TemplateReverted")

		r.upgrade("v2").WantSuccess()
		second := s.nextGate(pods{"v1": 3, "v2": 1})
		upgrade := r.upgrade("v3", "--wait")
		third := s.nextGate(pods{"v1": 3, "v3": 1})
		second.Await(store.PhaseFailed, "Superseded")
		upgrade.WantWaiting()
		third.Do("resume")
		upgrade.WantSuccess()
		s.wantPods(pods{"v3": size})
	})
}

func TestHelm4ChangesTheImageWithTheSizeAndThenOnlyTheSize(t *testing.T) {
	eachKind(t, func(s *site) {
		r := s.newRelease("helm4")
		r.install()
		s.usePlan("batches: [{replicas: 50%, pause: true}]")

		r.upgrade("v2", "--set", "replicaCount=6").WantSuccess()
		rollout := s.nextGate(pods{"v1": 3, "v2": 3})
		upgrade := r.upgrade("v2", "--set", "replicaCount=8", "--wait")
		if s.kind == deployment {
			s.awaitPods(pods{"v1": 4, "v2": 4})
			// Helm does not wait for a Deployment that is paused in the reply to its write.
			upgrade.WantSuccess()
		} else {
			// Added ordinals are new, and a batch's proportion holds give or take one pod.
			s.awaitPods(pods{"v1": 3, "v2": 5})
			upgrade.WantWaiting()
		}
		rollout.AwaitGate(0)
		rollout.Do("resume")
		upgrade.WantSuccess()
		rollout.Await(store.PhaseSucceeded, "Completed")
		s.wantPods(pods{"v2": 8})
		s.wantNoNewRollout()
	})
}

func TestWhatHelmChangesOrRemovesAtAGateIsInForceAfterwards(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"helm3", "helm4"} {
		t.Run(program, func(t *testing.T) {
			s := newSite(t, deployment)
			r := s.newRelease(program).withSettings()
			const all = "--set=settings.minReadySeconds=1,settings.progressDeadlineSeconds=300," +
				"settings.strategy.rollingUpdate.maxSurge=2"
			r.install(all)

			r.upgrade("v2", all).WantSuccess()
			rollout := s.nextGate(pods{"v1": 3, "v2": 1})
			r.upgrade("v2", "--set=settings.strategy.rollingUpdate.maxSurge=3").WantSuccess()
			rollout.Do("resume")
			rollout.Await(store.PhaseSucceeded, "Completed")
			s.wantField(".spec.strategy.rollingUpdate", `{"maxSurge":3,"maxUnavailable":"25%"}`)
			s.wantField(".spec.minReadySeconds", "")
			s.wantField(".spec.progressDeadlineSeconds", "600")

			r.upgrade("v2", "--wait").WantSuccess()
			s.wantField(".spec.strategy.rollingUpdate.maxSurge", "25%")
			s.awaitHandedBack()
			s.wantNoNewRollout()
		})
	}
}
