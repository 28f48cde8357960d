package rollouts

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAbortReplacesPodsThatCannotBePulled(t *testing.T) {
	eachKind(t, 4, func(_ *testing.T, s *site) {
		s.promises(3, 2)
		r := s.start("web:v2-pull-error", `[{replicas: 2}]`)
		r.Until("the cause", func(view *store.Rollout) bool {
			return strings.Contains(view.Message, "ImagePullBackOff in web-")
		})
		s.aborts(r)
	})
}

func TestAbortAtTheLastGateNeedsNoRevisionHistory(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]func(*site){
		"Deployment": func(s *site) {
			s.deployment("web:v1", 4, func(spec *appsv1.DeploymentSpec) { spec.RevisionHistoryLimit = new(int32(0)) })
		},
		"StatefulSet": func(s *site) {
			s.statefulSet("web:v1", 4, func(spec *appsv1.StatefulSetSpec) { spec.RevisionHistoryLimit = new(int32(0)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			create(s)
			s.promises(3, 4)
			r := s.start("web:v2", `[{replicas: 100%, pause: true}]`,
				"patch: {spec: {containers: [{name: app, env: [{name: A, value: b}]}]}}")
			r.AwaitGate(0)
			s.holdsAt(0, 4)
			s.aborts(r)
		})
	}
}

func TestAbortKeepsTheBudgetWhileOldPodsStartSlowly(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1-slow-start-1s", 10)
	s.promises(9, 8)
	s.asksAtMost(12)
	r := s.start("web:v2", `[{replicas: 8, pause: true}]`, "maxSurge: 2", "maxUnavailable: 1")
	r.AwaitGate(0)
	s.aborts(r)
}

func TestAbortBeatsOtherCommandsAcrossARestart(t *testing.T) {
	s := ownSite(t)
	s.deployment("web:v1", 4, budgets("1", "0"))
	s.promises(4, 4)
	r := s.start("web:v2-never-ready", `[{replicas: 1, pause: true}]`)
	r.Do("promote")
	r.Until("a new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas == 1 })
	rig.Consistently(t, "promote to skip no readiness", calm, s.podsAre(func(n tally) bool { return n.updated == 1 }))
	r.Do("abort")
	s.server.Kill()
	rig.Must(t, s.server.Start())
	rig.WantRefused(t, r.Try("resume"), http.StatusConflict)
	r.Await(store.PhaseRolledBack, "Aborted")
	s.wantHandedBack("")

	s.api.Do(http.MethodDelete, r.Path, nil).View(t, http.StatusOK)
	s.awaitGone(r)
	r = s.start("web:v2-slow", `[{replicas: 1, pause: true}]`)
	r.AwaitGate(0)
	var both sync.WaitGroup
	both.Go(func() { r.Try("resume") })
	r.Do("abort")
	both.Wait()
	s.server.Kill()
	rig.Must(t, s.server.Start())
	r.Await(store.PhaseRolledBack, "Aborted")
	rig.WantRefused(t, r.Try("resume"), http.StatusConflict, "RolledBack")
	r.Do("abort")
	s.wantHandedBack("")
}

func (s *site) awaitGone(r *rig.Rollout) {
	s.t.Helper()
	rig.Eventually(s.t, "the rollout to be gone", func() error {
		if reply := s.api.Do(http.MethodGet, r.Path, nil); reply.Status != http.StatusNotFound {
			return fmt.Errorf("got %s", reply)
		}
		return nil
	})
}

func TestDeletingAPausedRolloutHandsEverythingBack(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"API", "kubectl"} {
		t.Run(how, func(t *testing.T) {
			s := newSite(t)
			s.deployment("web:v1", 6, budgets("37%", "1"), func(spec *appsv1.DeploymentSpec) {
				spec.MinReadySeconds, spec.ProgressDeadlineSeconds = 1, new(int32(123))
			})
			s.promises(5, 2)
			r := s.start("web:v2", `[{replicas: 2, pause: true}]`)
			r.AwaitGate(0)
			if how == "kubectl" {
				_, err := s.kubectl("delete", "rollout", "r")
				rig.Must(t, err)
			} else {
				view := s.api.Do(http.MethodDelete, r.Path, nil).View(t, http.StatusOK)
				if view.Phase != store.PhaseRollingBack {
					t.Errorf("the reply shows %s", view.Phase)
				}
			}
			s.awaitGone(r)
			s.wantHandedBack("")
			s.holdsAt(6, 0)
		})
	}
}

func TestUndoReturnsToTheReplacedTemplate(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		s.promises(3, 4)
		r := s.start("web:v2", `[{replicas: 1, pause: true}]`,
			"patch: {spec: {containers: [{name: app, env: [{name: A, value: b}]}]}}")
		rig.WantRefused(t, r.Try("undo"), http.StatusConflict, "abort it instead")
		r.Do("promote")
		r.Await(store.PhaseSucceeded, "Completed")

		operator := s.server.As(s.Token("op", "*=operator"))
		rig.WantRefused(t, operator.Do(http.MethodPost, r.Path+"/undo", nil), http.StatusForbidden,
			"needs the role admin")
		const plan = `{"batches": [{"replicas": 1, "pause": true}]}`
		view := s.api.Do(http.MethodPost, r.Path+"/undo", plan).View(t, http.StatusCreated)
		again := s.api.Do(http.MethodPost, r.Path+"/undo", plan).View(t, http.StatusOK)
		if again.UID != view.UID || view.UndoOf != "r" || view.Images["app"] != "web:v1" {
			t.Errorf("the undo is %+v, and its repeat %+v", view, again)
		}
		undo := s.api.Rollout(t, s.namespace, view.Name)
		undo.AwaitGate(0)
		s.awaitPods(1, 3)
		undo.Do("abort")
		undo.Await(store.PhaseRolledBack, "Aborted")
		undo = s.api.Rollout(t, s.namespace,
			s.api.Do(http.MethodPost, r.Path+"/undo", nil).View(t, http.StatusCreated).Name)
		undo.Await(store.PhaseSucceeded, "Completed")
		s.wantHandedBack("")
		s.awaitPods(4, 0)
	})
}

func TestTheSameTemplateChangesNoPod(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func([]*corev1.Pod) error {
		return errors.New("a pod changed")
	})
	s.start("web:v1", `[{replicas: 1, pause: true}]`).Await(store.PhaseSucceeded, "NoChange")
	// kube-apiserver puts this default back.
	idle := s.api.Start(t, s.namespace, "{target: {kind: Deployment, name: web}, patch: {spec: {dnsPolicy: null}}}")
	idle.Await(store.PhaseSucceeded, "NoChange")
	s.wantHandedBack("")
}

func TestFinishedRolloutsExpire(t *testing.T) {
	s := ownSite(t, "--retention", "3s")
	s.deployment("web:v1", 2)
	r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
	r.AwaitGate(0)
	rig.Consistently(t, "a live rollout to stay", 4*time.Second, func() error {
		r.Get() // This fails the test once the rollout is gone.
		return nil
	})
	r.Do("resume")
	s.awaitGone(r)
	s.wantHandedBack("web:v2")
}
