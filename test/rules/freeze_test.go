package rules

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestABatchFinishesInAFreezeAndTheNextWaits(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	// The quota keeps the first batch running until the freeze has begun.
	rig.Must(
		t,
		s.kubectl(person{name: "root", group: "system:masters"}, "", "create", "quota", "full", "--hard=pods=4"),
	)
	rig.Eventually(t, "the quota", func() error {
		if s.kubectl(dev, "", "run", "probe", "--image=probe", "--dry-run=server") == nil {
			return fmt.Errorf("a pod is still admitted in %s", s.namespace)
		}
		return nil
	})
	r := s.api.Start(t, s.namespace, "name: live\ntarget: {kind: Deployment, name: web}\nimages: {app: web:v2}\n"+
		"maxSurge: 1\nmaxUnavailable: 0\nbatches: [{replicas: 2}]")
	r.Await(store.PhaseRolling, "ReplacingPods")
	s.govern(gatedPlan, `freezes: [{name: always, schedule: "0 0 * * *", duration: 72h, timeZone: Europe/Berlin}]`)
	s.awaitRules(1)
	_, err := s.Kubectl("delete", "quota", "full", "--namespace", s.namespace)
	rig.Must(t, err)

	view := r.Await(store.PhasePaused, "Frozen")
	if freeze := view.Freeze; freeze.Name != "always" || freeze.Policy != s.policy() ||
		!freeze.Until.After(time.Now()) {
		t.Errorf("the freeze is %+v", freeze)
	}
	s.holdsAt(map[string]int{"web:v1": 2, "web:v2": 2})
	for _, via := range ways {
		wantRefusal(t, via(s, dev, resume), s.policy(), "freezes", "always", "ends at")
	}
	rig.Must(t, viaREST(s, owner, overriding(resume)))
	r.Await(store.PhaseSucceeded, "Completed")
}

func TestAnInterceptedChangeStartsNoPodInAFreeze(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t)
			if kind == "Deployment" {
				s.deploy("web")
			} else {
				set := rig.StatefulSet(s.namespace, "web", "web:v1", 4)
				set.Labels = map[string]string{"tier": "web"}
				s.CreateReady(t, set)
			}
			s.govern(`{batches: `+oneGate+`}`, longFreeze)
			rig.Follow(t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
				for _, pod := range pods {
					if pod.Spec.Containers[0].Image == "web:v2" {
						return fmt.Errorf("%s has started in the freeze", pod.Name)
					}
				}
				return nil
			})
			ship := func(image string) (name string) {
				output, err := s.Kubectl("set", "image", kind+"/web", "app="+image, "--namespace", s.namespace)
				rig.Must(t, err)
				rig.WantWords(t, output, "the freeze sale, which ends at 2200-01-01")
				name = s.Holder(t, s.namespace, kind+"/web")
				s.rollout(name).Await(store.PhasePaused, "Frozen")
				return name
			}
			ship("web:v2")
			rig.Must(t, s.kubectl(dev, "", "scale", kind+"/web", "--replicas=5"))
			s.holdsAt(map[string]int{"web:v1": 5})
			name := ship("web:v3")
			s.holdsAt(map[string]int{"web:v1": 5})

			rig.Must(t, viaREST(s, owner, overriding(request{op: "resume", name: name})))
			s.rollout(name).AwaitGate(0)
			s.holdsAt(map[string]int{"web:v1": 4, "web:v3": 1})
		})
	}
}

func TestARolloutGoesOnByItselfWhenTheFreezeEnds(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	r := s.start(dev, "live", "web:v2", oneGate)
	r.AwaitGate(0)
	until := time.Now().Add(5 * time.Second).Truncate(time.Second)
	s.govern(gatedPlan,
		fmt.Sprintf(`freezes: [{name: brief, from: "2020-01-01T00:00:00Z", until: %q}]`, until.Format(time.RFC3339)))
	s.awaitRules(1)
	rig.Must(t, viaREST(s, dev, resume))
	if started := r.Await(store.PhaseSucceeded, "Completed").Batches[1].StartedAt; started.Before(until) {
		t.Errorf("the batch started at %s, in a freeze until %s", started, until)
	}
}

func TestRulesThatAreNotValidAreRefusedByName(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(gatedPlan, "requirePlan: true")
	freeze := func(fields string) string { return `{"freezes": [{"name": "a", "duration": "1h", ` + fields + `}]}` }
	for rules, words := range map[string]string{
		freeze(`"schedule": "0 18 * * FRIDAY"`):            "freezes[0].schedule",
		freeze(`"schedule": "0 0 30 2 *"`):                 "no day that exists",
		freeze(`"schedule": "0 0 * * *", "timeZone": "X"`): "freezes[0].timeZone",
		`{"requirePlan": true}`:                            "needs a plan to require",
	} {
		spec := `{"selector": {}, "rules": ` + rules + `}`
		reply := s.api.Do("PUT", "/api/v1/namespaces/"+s.namespace+"/rolloutpolicies/bad", spec)
		rig.WantRefused(t, reply, 422, words)
		rig.WantWords(t, fmt.Sprint(s.kubectl(owner, rig.PolicyManifest("bad", spec), "apply", "-f", "-")), words)
	}
}

func TestAPolicySaysByItselfWhenAFreezeBeginsAndEnds(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	soon := time.Now().Add(4 * time.Second).UTC().Format(time.RFC3339)
	const spec = "{selector: {}, rules: {freezes: [{name: sale, from: %q, until: %q}]}}"
	// Each has its own namespace, so that nothing but the time brings it another look.
	begins, ends := r.Namespace(t), r.Namespace(t)
	r.ApplyPolicy(t, begins, "prod", fmt.Sprintf(spec, soon, "2100-01-01T00:00:00Z"))
	r.ApplyPolicy(t, ends, "prod", fmt.Sprintf(spec, "2020-01-01T00:00:00Z", soon))
	for namespace, want := range map[string]bool{begins: true, ends: false} {
		rig.Eventually(t, "the condition Frozen", func() error {
			conditions := r.Policy(t, namespace, "prod").Status.Conditions
			if meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionFrozen) != want {
				return fmt.Errorf("the conditions are %+v", conditions)
			}
			return nil
		})
	}
}
