package policies

import (
	"net/http"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// reject leaves web:v2 as the rejected template, and returns its rollout.
func (s *site) reject() *rig.Rollout {
	s.t.Helper()
	s.install()
	s.govern("Rollout", gated)
	r := s.ship("web:v2")
	r.AwaitGate(0)
	s.abort(r)
	s.awaitPods("web:v1", 4)
	return r
}

func TestARejectedTemplateStaysAndStartsNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.reject()
		s.runsAtMost("web:v2", 0)
		s.wantField(".spec.template.spec.containers[0].image", "web:v2")
		s.wantNoDrift()
		rig.WantWords(t, s.apply(s.last), "was rejected in Tidegate's rollout")

		live := s.workload()
		s.Scale(t, live.DeepCopyObject().(client.Object), 6)
		s.awaitPods("web:v1", 6)
		rig.Must(t, s.Kube.Delete(t.Context(), s.Pods(t, s.namespace)[0]))
		s.awaitPods("web:v1", 6)
		// Once with no time to react, and once after every pod has gone.
		s.Scale(t, live.DeepCopyObject().(client.Object), 0)
		s.Scale(t, live.DeepCopyObject().(client.Object), 3)
		s.awaitPods("web:v1", 3)
		s.Scale(t, live.DeepCopyObject().(client.Object), 0)
		s.awaitPods()
		s.Scale(t, live.DeepCopyObject().(client.Object), 4)
		s.holdsAt("web:v1", 4)
		s.wantField(".spec.template.spec.containers[0].image", "web:v2")
		s.wantRollouts(1)
	})
}

func TestTheNextTemplateStartsAfresh(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.reject()
		s.keepsServing()
		r := s.ship("web:v3")
		if view := r.AwaitGate(0); view.PreviousImages["app"] != "web:v1" {
			t.Errorf("it replaces %v, not the stable image", view.PreviousImages)
		}
		s.awaitPods("web:v1", 3, "web:v3", 1)
		s.finish(r, "web:v3")
		s.must("rollout", "status", s.ref(), "--timeout=80s")
		s.awaitFree()
	})
}

func TestTheStableTemplateFreesARejectedWorkload(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.reject()
		before := s.Pods(t, s.namespace)
		s.last.image = "web:v1"
		s.last.replicas = 5
		s.apply(s.last)
		s.must("rollout", "status", s.ref(), "--timeout=80s")
		s.awaitFree()
		s.awaitPods("web:v1", 5)
		for _, pod := range before {
			if pod.DeletionTimestamp == nil {
				s.must("wait", "pod/"+pod.Name, "--for=jsonpath={.metadata.uid}="+string(pod.UID), "--timeout=0")
			}
		}
		s.wantNoDrift()
		s.wantRollouts(1)
	})
}

func TestRetryTriesTheRejectedTemplateAsANewRollout(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		first := s.reject()
		again := s.api.Rollout(t, s.namespace, first.Do("retry").Name)
		again.AwaitGate(0)
		s.wantNoDrift()
		s.abort(again)
		s.wantNoDrift()

		last := s.api.Rollout(t, s.namespace, again.Do("retry").Name)
		last.AwaitGate(0)
		s.finish(last, "web:v2")
		s.awaitFree()
		s.wantNoDrift()
	})
}

func TestAFailureRejectsTheTemplate(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", `{batches: [{replicas: 1}], onFailure: Rollback, progressDeadlineSeconds: 2}`)
		r := s.ship("web:v2-pull-error")
		r.Await(store.PhaseRolledBack, "ProgressDeadlineExceeded")
		s.holdsAt("web:v1", 4)
		s.wantNoDrift()
	})
}

func TestARejectedWorkloadThatLostItsPolicyTakesTheNextTemplateAsItIs(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.reject()
		s.ApplyPolicy(t, s.namespace, "all", "{selector: {}, onTemplateChange: Allow}")
		s.holdsAt("web:v1", 4)
		s.last.image = "web:v3"
		s.apply(s.last)
		s.awaitPods("web:v3", 4)
		s.awaitFree()
		s.wantRollouts(1)
	})
}

func TestAChartsNewChecksumTriesARejectedImageAgain(t *testing.T) {
	s := newSite(t, "Deployment")
	s.reject()
	fixed := strings.Replace(
		s.yaml(s.last),
		"template: {metadata: {",
		"template: {metadata: {annotations: {sum: b}, ",
		1,
	)
	output, err := s.KubectlStdin(fixed, append([]string{"--namespace", s.namespace, "-f", "-"}, serverSide...)...)
	rig.Must(t, err)
	s.rolloutIn(output).AwaitGate(0)
	s.awaitPods("web:v1", 3, "web:v2", 1)
}

func TestAnAbortedHotfixLeavesTheAppliedTemplateToItsOwnRollout(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.govern("Rollout", gated)
	applied := s.ship("web:v2")
	applied.AwaitGate(0)
	hotfix := s.start("images: {app: web:v3}\nsupersede: true")
	hotfix.AwaitGate(0)
	s.abort(hotfix)
	s.wantNoDrift()

	rig.WantRefused(t, hotfix.Try("retry"), http.StatusConflict, "has ended")
	s.api.Rollout(t, s.namespace, applied.Do("retry").Name).AwaitGate(0)
	s.awaitPods("web:v1", 3, "web:v2", 1)
}

func TestADeletedRolloutLeavesItsTemplateRejectedAndReadyForARetry(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.govern("Rollout", gated)
	name := s.ship("web:v2").AwaitGate(0).Name
	s.must("delete", "rollout", name)
	s.holdsAt("web:v1", 4)
	s.wantRollouts(0)

	_, err := s.KubectlStdin(`---
{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: again},
  spec: {target: {kind: Deployment, name: web}, retryOf: `+name+`}}`, "apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	s.awaitRollout("again").AwaitGate(0)
	s.awaitPods("web:v1", 3, "web:v2", 1)
}
