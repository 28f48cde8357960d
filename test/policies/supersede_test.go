package policies

import (
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	canary = "batches: [{replicas: 1, pause: true}]\n"
	half   = "batches: [{replicas: 50%, pause: true}]\n"
	// reload is the patch of a tool that reloads secrets.
	reload = `{"spec": {"template": {"metadata": {"annotations": {"reloaded": "1"}}}}}`
)

// budgets is a rollout's lines for one pod more and none fewer, where the kind takes them.
func (s *site) budgets() string {
	if s.kind == "Deployment" {
		return "maxSurge: 1\nmaxUnavailable: 0\n"
	}
	return ""
}

func (s *site) wantSuperseded(old, by *rig.Rollout) {
	s.t.Helper()
	if view := old.Await(store.PhaseFailed, "Superseded"); view.SupersededBy != by.Get().Name {
		s.t.Errorf("supersededBy is %q, want %s", view.SupersededBy, by.Get().Name)
	}
}

func TestANewerTemplateSupersedes(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", `{batches: [{replicas: 1, pause: true}, {replicas: 75%, pause: true}], maxUnavailable: 0}`)
		s.keepsServing()
		s.runsAtMost("web:v3", 1)
		second := s.ship("web:v2")
		second.AwaitGate(0)
		second.Do("resume")
		second.AwaitGate(1)

		third := s.ship("web:v3")
		s.wantSuperseded(second, third)
		third.AwaitGate(0)
		s.holdsAt("web:v1", 3, "web:v3", 1)
		s.wantNoDrift()
		s.abort(third)
		s.awaitPods("web:v1", 4)
	})
}

func TestASupersedeReplacesTheSupersededPodsFirst(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.keepsServing()
		owners := fmt.Sprint(s.owners())
		second := s.start("images: {app: web:v2}\n" + half + s.budgets())
		second.AwaitGate(0)
		rig.WantRefused(t, s.post("images: {app: web:v3}"), http.StatusConflict, "supersede")
		stable := s.podsOf("web:v1")

		third := s.start("images: {app: web:v3}\nsupersede: true\n" + half + s.budgets())
		s.wantSuperseded(second, third)
		third.AwaitGate(0)
		s.awaitPods("web:v1", 2, "web:v3", 2)
		if now := s.podsOf("web:v1"); fmt.Sprint(now) != fmt.Sprint(stable) {
			t.Errorf("stable pods were replaced: %v, then %v", stable, now)
		}

		s.abort(third)
		s.awaitPods("web:v1", 4)
		s.awaitFree()
		s.wantNoDrift()
		if now := fmt.Sprint(s.owners()); now != owners {
			t.Errorf("the owners were\n%s\nand are\n%s", owners, now)
		}
	})
}

// owners returns what each manager has of the workload's spec.
func (s *site) owners() map[string]string {
	owners := map[string]string{}
	for _, entry := range s.workload().GetManagedFields() {
		if entry.Subresource == "" {
			owners[entry.Manager] = entry.FieldsV1.String()
		}
	}
	return owners
}

func (s *site) podsOf(image string) map[types.UID]bool {
	uids := map[types.UID]bool{}
	for _, pod := range s.Pods(s.t, s.namespace) {
		if pod.DeletionTimestamp == nil && pod.Spec.Containers[0].Image == image {
			uids[pod.UID] = true
		}
	}
	return uids
}

func TestAFixShipsPastTwoBrokenRevisions(t *testing.T) {
	t.Parallel()
	const first, second = "web:v1-never-ready", "web:v2-never-ready"
	for name, c := range map[string]struct {
		kind, settings, budgets string
		pods                    int
	}{
		"Deployment": {"Deployment", "", "maxSurge: 0\nmaxUnavailable: 2\n", 4},
		"Parallel":   {"StatefulSet", "podManagementPolicy: Parallel,", "", 4},
		// Kubernetes makes no pod behind the first.
		"OrderedReady": {"StatefulSet", "", "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.kind)
			s.apply(manifest{image: first, replicas: 4, settings: c.settings})
			s.awaitPods(first, c.pods)
			broken := s.start("images: {app: " + second + "}\n" + half + c.budgets)
			broken.Until("it is under way", func(view *store.Rollout) bool {
				return view.UpdatedReplicas > 0 || (c.pods == 1 && view.Phase == store.PhaseRolling)
			})

			fix := s.start("images: {app: web:v3}\nsupersede: true\n" + canary)
			s.wantSuperseded(broken, fix)
			fix.AwaitGate(0)
			s.finish(fix, "web:v3")
		})
	}
}

func TestAnAppliedFixReachesAnOrderedSetWhosePodsAllBroke(t *testing.T) {
	s := newSite(t, "StatefulSet")
	const stable = "web:v1-unready-after-3s"
	s.apply(manifest{image: stable, replicas: 4})
	s.govern("Rollout", halves)
	rig.Eventually(t, "every pod to break", func() error {
		// A second pod shows that the first has been ready.
		if byImage, ready := census(s.Pods(t, s.namespace)); ready > 0 || byImage[stable] < 2 {
			return fmt.Errorf("%d of %v are ready", ready, byImage)
		}
		return nil
	})
	s.ship(
		"web:v2-never-ready",
	).Until(
		"it has a pod",
		func(view *store.Rollout) bool { return view.UpdatedReplicas > 0 },
	)

	fix := s.ship("web:v3-slow-start-2s")
	if view := fix.AwaitGate(0); view.UpdatedReplicas != 2 {
		t.Errorf("%d pods are new at the gate, want 2", view.UpdatedReplicas)
	}
	s.finish(fix, "web:v3-slow-start-2s")
}

func TestASupersedeTakesOverARollback(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		second := s.start("images: {app: web:v2}\nbatches: [{replicas: 100%, pause: true}]\n" + s.budgets())
		second.AwaitGate(0)
		resume := s.stallRollback(second)

		third := s.start("images: {app: web:v3}\nsupersede: true\n")
		s.wantSuperseded(second, third)
		resume()
		third.Await(store.PhaseSucceeded, "Completed")
		s.awaitPods("web:v3", 4)
	})
}

// Admission keeps the first rollout from every write until the second has lifted its hold.
func TestARolloutThatWasSupersededBeforeItStartedNeverStarts(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	var first, fix *rig.Rollout
	t.Run("while it cannot write", func(t *testing.T) {
		s.Deny(t, s.namespace, "tidegate.dev", "rollouts/status", "request.name == 'first'", "no")
		s.Deny(t, s.namespace, "apps", "deployments", "object.spec.template.spec.containers[0].image == 'web:v2'", "no")
		first = s.start("name: first\nimages: {app: web:v2}\n")
		fix = s.start("images: {app: web:v3}\nsupersede: true\n")
		fix.Await(store.PhaseSucceeded, "Completed")
	})
	s.wantSuperseded(first, fix)
	rig.Must(t, s.podsAre("web:v3", 4)())
}

func TestASupersedeToTheStableImageSucceedsOnceEveryPodIsBack(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.keepsServing()
		s.start("images: {app: web:v2}\n" + half + s.budgets()).AwaitGate(0)
		back := s.start("images: {app: web:v1}\nsupersede: true\n" + canary + s.budgets())
		back.Await(store.PhaseSucceeded, "Completed")
		rig.Must(t, s.podsAre("web:v1", 4)())
		s.awaitFree()
	})
}

func TestAStuckNativeUpdateIsAccepted(t *testing.T) {
	t.Parallel()
	for name, fix := range map[string]func(*site) *rig.Rollout{
		"through the API": func(s *site) *rig.Rollout { return s.start("images: {app: web:v3}\n" + canary) },
		"by an apply": func(s *site) *rig.Rollout {
			s.govern("Rollout", gated)
			return s.ship("web:v3")
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(t *testing.T, s *site) {
				s.install()
				revision := s.Pods(t, s.namespace)[0].Labels
				s.last.image = "web:v2-never-ready"
				s.apply(s.last)
				stuck := map[string]int{"Deployment": 3, "StatefulSet": 1}[s.kind]
				s.awaitPods("web:v1", 3, s.last.image, stuck)

				r := fix(s)
				view := r.AwaitGate(0)
				want := revision["pod-template-hash"] + revision["controller-revision-hash"]
				if view.PreviousImages["app"] != "web:v1" || view.StableRevision != want {
					t.Errorf("stable is %s with %v, want %s", view.StableRevision, view.PreviousImages, want)
				}
				s.awaitPods("web:v1", 3, "web:v3", 1)
				s.abort(r)
				s.awaitPods("web:v1", 4)
			})
		})
	}
}

func TestARotatedSecretReachesTheStablePodsWithOneCommand(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", gated)
		s.keepsServing()
		s.runsAtMost("web:v2", 2)
		s.ship("web:v2").AwaitGate(0)
		pipeline := s.rolloutStatus()
		reloaded := s.rolloutIn(s.must("patch", s.ref(), "-p", reload, "--field-manager=reloader"))
		reloaded.AwaitGate(0)
		s.holdsAt("web:v1", 3, "web:v2", 1)
		stale := s.podsOf("web:v1")

		restart := s.start("restart: true\nsupersede: true\nbatches: [{replicas: 50%, pause: true}]\n" + s.budgets())
		restart.AwaitGate(0)
		// A GitOps tool goes on applying the template that was at the gate.
		s.apply(s.last)
		restart.Do("resume")
		restart.Await(store.PhaseSucceeded, "Completed")

		// The applied template is not lost, and waits at its gate again.
		again := s.holder()
		again.AwaitGate(0)
		s.awaitPods("web:v1", 3, "web:v2", 1)
		s.wantNoDrift()
		for uid := range s.podsOf("web:v1") {
			if stale[uid] {
				t.Errorf("pod %s still has the old secret", uid)
			}
		}
		s.stillWaits(pipeline)
		s.abort(again)
		if err := <-pipeline; err == nil {
			t.Error("kubectl reported a success for a template that never went out")
		}
	})
}

func TestARestartKeepsARejectedTemplateRejected(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		rejected := s.reject()
		s.keepsServing()
		s.runsAtMost("web:v2", 0)
		rig.WantWords(t, s.must("patch", s.ref(), "-p", reload, "--field-manager=reloader"), "replaces no pod")
		stale := s.podsOf("web:v1")

		s.start("restart: true\nbatches: [{replicas: 100%}]\n"+s.budgets()).Await(store.PhaseSucceeded, "Completed")
		s.apply(s.last)
		s.holdsAt("web:v1", 4)
		for uid := range s.podsOf("web:v1") {
			if stale[uid] {
				t.Errorf("pod %s still has the old secret", uid)
			}
		}
		if got, want := s.holder().Get().Name, rejected.Get().Name; got != want {
			t.Errorf("the template is rejected by %s, want %s", got, want)
		}
		s.wantNoDrift()
		s.wantRollouts(2)
	})
}

func TestRestartAndGoingBack(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		const env = ".spec.template.spec.containers[0].env[*].name"
		finish := func(change, image string) {
			t.Helper()
			before := s.podsOf(image)
			s.start(change).Await(store.PhaseSucceeded, "Completed")
			s.awaitPods(image, 4)
			for uid := range s.podsOf(image) {
				if before[uid] {
					t.Errorf("%q left pod %s", change, uid)
				}
			}
		}
		finish(
			"images: {app: web:v2}\npatch: {spec: {containers: [{name: app, env: [{name: NEW, value: z}]}]}}",
			"web:v2",
		)
		finish("restart: true", "web:v2")
		finish("toRevision: 1\nimagesOnly: true", "web:v1")
		s.wantField(env, "NEW MODE OLD")
		finish("toRevision: 1", "web:v1")
		s.wantField(env, "MODE OLD")
		rig.WantRefused(
			t,
			s.post("toRevision: 1"),
			http.StatusUnprocessableEntity,
			"has no revision 1; it has 2, 3, 4, 5",
		)
	})
}
