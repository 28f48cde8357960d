package policies

import (
	"fmt"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) wantRefused(m manifest, words ...string) {
	s.t.Helper()
	output, err := s.try(m)
	if err == nil {
		s.t.Fatalf("the change was accepted: %s", output)
	}
	rig.WantWords(s.t, output, words...)
}

func TestRefuseLeavesOnlyTheAPI(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.govern("Refuse", gated)
	changed := s.last
	changed.image = "web:v2"
	s.wantRefused(changed, "RolloutPolicy "+s.namespace+"/all refuses")
	s.last.replicas = 5
	s.apply(s.last)
	s.awaitPods("web:v1", 5)

	r := s.start("images: {app: web:v2}")
	r.AwaitGate(0)
	s.finish(r, "web:v2")
}

func TestAWorkloadThatCannotGoInBatchesIsRefused(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", gated)
		changed := s.last
		changed.image = "web:v2"
		changed.settings = map[string]string{
			"Deployment": "strategy: {type: Recreate},", "StatefulSet": "updateStrategy: {type: OnDelete},",
		}[s.kind]
		s.wantRefused(changed, "cannot go in batches; change it to RollingUpdate")
		s.holdsAt("web:v1", 4)
	})
}

func TestAChangedPolicyLeavesALivePlanAlone(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.govern("Rollout", gated)
	r := s.ship("web:v2")
	r.AwaitGate(0)
	s.ApplyPolicy(t, s.namespace, "all", "{selector: {matchLabels: {tier: other}}, onTemplateChange: Rollout}")
	s.apply(s.last)
	s.holdsAt("web:v1", 3, "web:v2", 1)

	// The workload has no policy now, and a newer template is no way round the gate.
	next := s.ship("web:v3")
	next.AwaitGate(0)
	s.awaitPods("web:v1", 3, "web:v3", 1)
	s.finish(next, "web:v3")
}

func TestANamespacesPlanComesBeforeThePlatforms(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.ApplyPolicy(t, rig.System, s.namespace, fmt.Sprintf(`{selector: {matchLabels: {tier: web}},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, onTemplateChange: Rollout, plan: %s}`,
		s.namespace, gated))
	s.awaitWebhook()
	r := s.ship("web:v2")
	r.AwaitGate(0)
	s.awaitPods("web:v1", 3, "web:v2", 1)
	s.finish(r, "web:v2")

	s.govern("Rollout", halves)
	r = s.ship("web:v3")
	r.AwaitGate(0)
	s.awaitPods("web:v2", 2, "web:v3", 2)
}

func TestDroppingTheLabelWithTheChangeIsNoWayRound(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.ApplyPolicy(
		t,
		s.namespace,
		"web",
		"{selector: {matchLabels: {tier: web}}, onTemplateChange: Rollout, plan: "+gated+"}",
	)
	s.awaitWebhook()
	const patch = `{"metadata": {"labels": {"tier": null}},
		"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:v2"}]}}}}`
	s.rolloutIn(s.must("patch", s.ref(), "-p", patch)).AwaitGate(0)
}

func TestARolloutAppliedWithoutBatchesTakesThePlan(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	const rollout = `---
{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: r},
  spec: {target: {kind: Deployment, name: web}, images: {app: web:v2}}}`
	output, _ := s.KubectlStdin(rollout, "apply", "--namespace", s.namespace, "-f", "-")
	rig.WantWords(t, output, "spec.batches: Required value")

	s.ApplyPolicy(
		t,
		s.namespace,
		"all",
		"{selector: {}, plan: {batches: [{replicas: 2, pause: true}], onFailure: Rollback}}",
	)
	_, err := s.KubectlStdin(rollout, "apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	if view := s.api.Rollout(
		t,
		s.namespace,
		"r",
	).AwaitGate(
		0,
	); view.UpdatedReplicas != 2 ||
		view.OnFailure != "Rollback" {
		t.Errorf("the rollout did not take the plan: %+v", view)
	}
}

func TestARolloutThroughTheAPIOwnsNothingUnderAPolicy(t *testing.T) {
	eachKind(t, func(t *testing.T, s *site) {
		s.install()
		s.govern("Rollout", gated)
		r := s.start("images: {app: web:v2}")
		r.AwaitGate(0)
		// Git catches up with the hotfix, and meets no conflict.
		s.last.image = "web:v2"
		s.apply(s.last)
		s.finish(r, "web:v2")
		s.awaitFree()
		s.ship("web:v3").AwaitGate(0)
	})
}

func TestAnAbortedHotfixThatGitHasIsRejected(t *testing.T) {
	s := newSite(t, "Deployment")
	s.install()
	s.govern("Rollout", gated)
	r := s.start("images: {app: web:v2}")
	r.AwaitGate(0)
	s.last.image = "web:v2"
	s.apply(s.last)
	s.abort(r)
	rig.WantWords(t, s.apply(s.last), "was rejected")
	s.holdsAt("web:v1", 4)
	s.wantRollouts(1)
}

func TestAnOutageRefusesOnlyTemplateChanges(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve()
	rig.Must(t, err)
	rig.Must(t, r.AwaitGuard())
	idle := siteOn(t, r, server, "Deployment")
	idle.install()
	idle.govern("Rollout", gated)
	unselected := siteOn(t, r, server, "Deployment")
	unselected.install()
	live := siteOn(t, r, server, "StatefulSet")
	live.install()
	live.govern("Rollout", gated)
	live.ship("web:v2").AwaitGate(0)
	rejected := siteOn(t, r, server, "Deployment")
	rejected.reject()
	rig.Eventually(t, "the rejected ReplicaSet to go", func() error {
		_, err := rejected.kubectl("wait", "replicasets", "--all", "--for=jsonpath={.spec.replicas}=4", "--timeout=0")
		return err
	})
	rejectedSet := siteOn(t, r, server, "StatefulSet")
	rejectedSet.reject()
	server.Kill()

	for _, s := range []*site{idle, live, rejected} {
		changed := s.last
		changed.image = "web:v3"
		s.wantRefused(changed, "failed calling webhook", "tidegate")
		s.must("patch", s.ref(), "-p", `{"spec": {"replicas": 3}}`)
	}
	idle.awaitPods("web:v1", 3)
	idle.apply(manifest{image: "web:v1", replicas: 3, settings: idle.last.settings, env: idle.last.env})
	unselected.must("set", "image", unselected.ref(), "app=web:v2")
	unselected.awaitPods("web:v2", 4)
	for _, s := range []*site{rejected, rejectedSet} {
		s.must("scale", s.ref(), "--replicas=0")
		s.holdsAt()
		s.must("scale", s.ref(), "--replicas=2")
		s.awaitPods("web:v1", 2)
	}

	rejected.release()
	rejected.awaitFree()
	rejected.wantField(".spec.template.spec.containers[0].image", "web:v1")
	rejected.must("rollout", "status", rejected.ref(), "--timeout=80s")
	live.release("--keep-new")
	live.awaitFree()
	live.awaitPods("web:v2", 3)
	live.must("rollout", "status", live.ref(), "--timeout=80s")
}

func TestThreeTemplatesAndACrashLeaveOneLiveRollout(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve()
	rig.Must(t, err)
	rig.Must(t, r.AwaitGuard())
	var sites []*site
	for kind := range tuning {
		s := siteOn(t, r, server, kind)
		s.install()
		s.govern("Rollout", gated)
		s.keepsServing()
		// No Rollout can be made yet, so the crash comes between the webhook's reply and the Rollout.
		s.must("create", "quota", "none", "--hard=count/rollouts.tidegate.dev=0")
		sites = append(sites, s)
	}
	warnings := map[*site]string{}
	for _, s := range sites {
		for _, image := range []string{"web:v2", "web:v3", "web:v4"} {
			s.last.image = image
			warnings[s] = s.apply(s.last)
		}
	}
	server.Kill()
	for _, s := range sites {
		s.wantRollouts(0)
		s.must("delete", "quota", "none")
	}
	rig.Must(t, server.Start())

	for _, s := range sites {
		last := s.rolloutIn(warnings[s])
		last.Await(store.PhasePaused, "AwaitingApproval")
		s.awaitPods("web:v1", 3, "web:v4", 1)
		s.wantRollouts(1)
		s.finish(last, "web:v4")
	}
}
