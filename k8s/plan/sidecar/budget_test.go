package sidecar

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// event is something that has happened to a pod. Times are in seconds, and the plan is made at 0.
type event func(*corev1.Pod) *corev1.Pod

func all(events ...event) event {
	return func(pod *corev1.Pod) *corev1.Pod {
		for _, happen := range events {
			pod = happen(pod)
		}
		return pod
	}
}

func notReady(reason string, since int) event {
	return func(pod *corev1.Pod) *corev1.Pod {
		pod.Status.Conditions[0] = corev1.PodCondition{
			Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: reason, LastTransitionTime: after(since),
		}
		return pod
	}
}

// probesFail makes the application and the sidecar unready.
func probesFail(since int) event {
	return func(pod *corev1.Pod) *corev1.Pod {
		for i := range pod.Status.ContainerStatuses {
			pod.Status.ContainerStatuses[i].Ready = false
		}
		return appFails(since)(pod)
	}
}

func appFails(since int) event { return notReady("ContainersNotReady", since) }

func sidecarWaits(reason string) event {
	return func(pod *corev1.Pod) *corev1.Pod {
		status := podinfo.Status(pod, "a")
		status.Ready = false
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		return appFails(-2)(pod)
	}
}

func crashed(restartedAt int) event {
	return func(pod *corev1.Pod) *corev1.Pod {
		pod = restart(pod, 1)
		podinfo.Status(pod, "a").State.Running.StartedAt = after(restartedAt)
		return pod
	}
}

func given(image string) event {
	return func(pod *corev1.Pod) *corev1.Pod { return upgraded(pod, image) }
}

// upgradedTo is an upgrade that has ended with a ready sidecar.
func upgradedTo(image string) event {
	return func(pod *corev1.Pod) *corev1.Pod { return settled(restart(upgraded(pod, image), 0)) }
}

// brokenBy is an upgrade during which the application went unready, and which has ended with a ready sidecar.
func brokenBy(image string) event {
	return func(pod *corev1.Pod) *corev1.Pod { return settled(appFails(-1)(restart(upgraded(pod, image), 0))) }
}

// gateSet sets the gate of the set with the given key. The kubelet's report is a separate event.
func gateSet(key string, status corev1.ConditionStatus, reason string, since int) event {
	return func(pod *corev1.Pod) *corev1.Pod {
		gate := gateOf(key)
		if !hasGate(pod, gate) {
			pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
		}
		others := slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == gate })
		pod.Status.Conditions = append(others,
			corev1.PodCondition{Type: gate, Status: status, Reason: reason, LastTransitionTime: after(since)})
		return pod
	}
}

func drainedBy(key string, since int) event {
	return all(gateSet(key, corev1.ConditionFalse, ReasonDraining, since), notReady(podinfo.ReasonGatesNotReady, since))
}

func abort(set *v1alpha1.SidecarSet) {
	hold, _ := json.Marshal(Hold{
		Rollout: "r", Stable: set.Status.Revision, Images: map[string]string{"a": "a:bad"}, Reverted: true,
	})
	set.Labels = map[string]string{v1alpha1.LabelHold: "r"}
	set.Annotations = map[string]string{v1alpha1.AnnotationHold: string(hold)}
}

func TestWhichPodsTheBudgetsLetThrough(t *testing.T) {
	var (
		fine      = all()
		blip      = probesFail(-2)
		sick      = appFails(-600)
		crashLoop = sidecarWaits(restarts.CauseCrash)
		drained   = drainedBy("s", -5)
		stuckOnV2 = all(given("a:v2"), sidecarWaits(restarts.CausePull))
		onBad     = upgradedTo("a:bad")
		awaited   = notReady(podinfo.ReasonGatesNotReady, -40)
	)
	postponed := func(since int) event { return gateSet("s", corev1.ConditionTrue, reasonPostponed, since) }

	// The pods are p, q, r and s of one workload. They were created with a:v1, and the set asks for a:v2.
	for name, c := range map[string]struct {
		pods           []event
		drainSeconds   int32
		maxUnavailable int32
		minAvailable   int32
		aborted        bool
		want           string
		wakeAt         int
	}{
		"all serve":            {pods: []event{fine, fine, fine}, want: "upgrade p"},
		"a blip of all":        {pods: []event{blip, blip, blip}, wakeAt: 28},
		"a blip of one":        {pods: []event{fine, blip, fine}, want: "upgrade q"},
		"a blip against a PDB": {pods: []event{fine, blip}, minAvailable: 2},
		"a blip during a drain": {
			pods: []event{all(drained, blip), blip, blip}, drainSeconds: 30,
		},
		"a blip beside a failing revision":        {pods: []event{stuckOnV2, blip, blip}},
		"a long outage beside a failing revision": {pods: []event{stuckOnV2, sick, sick}},
		"crashes beside a failing revision":       {pods: []event{stuckOnV2, crashLoop, crashLoop}},
		"a blip of sidecars that once crashed":    {pods: []event{all(crashed(-900), blip), all(crashed(-900), blip)}},
		"a revision that crashed after it was ready, and a long outage": {
			pods: []event{all(upgradedTo("a:v2"), crashLoop), sick},
		},
		"another set's drains beside a failing revision": {
			pods: []event{stuckOnV2, drainedBy("proxy", -100), drainedBy("proxy", -100), fine},
		},

		"broken applications go in turn":  {pods: []event{sick, sick, fine}, want: "upgrade p"},
		"the next broken application":     {pods: []event{all(sick, upgradedTo("a:v2")), sick}, want: "upgrade q"},
		"broken applications under a PDB": {pods: []event{sick, sick}, minAvailable: 2, want: "upgrade p"},
		"a blip beside a broken application that is up to date": {
			pods: []event{all(sick, upgradedTo("a:v2")), blip},
		},

		"a fix for upgrades that are stuck": {
			pods: []event{all(given("a:bad"), crashLoop), all(given("a:bad"), crashLoop), fine},
			want: "upgrade p, upgrade q",
		},
		"a fix for sidecars that crashed later": {
			pods: []event{all(onBad, crashLoop), all(onBad, crashLoop)}, minAvailable: 2,
			want: "upgrade p, upgrade q",
		},
		"a fix that works elsewhere": {
			pods: []event{upgradedTo("a:v2"), crashLoop, crashLoop}, want: "upgrade q, upgrade r",
		},
		"a fix for applications that an upgrade broke": {
			pods: []event{brokenBy("a:bad"), brokenBy("a:bad")}, want: "upgrade p, upgrade q",
		},
		"a fix for applications that their second upgrade broke": {
			pods: []event{all(onBad, brokenBy("a:worse")), all(onBad, brokenBy("a:worse"))},
			want: "upgrade p, upgrade q",
		},
		"a blip in the second in which upgrades ended": {
			pods: []event{all(onBad, appFails(0)), all(onBad, appFails(0))}, wakeAt: 30,
		},
		"a fix beside a long outage": {pods: []event{all(onBad, crashLoop), sick}, want: "upgrade p"},
		"an abort beside a crash on the stable revision": {
			pods:    []event{all(upgradedTo("a:v2"), crashLoop), all(onBad, crashLoop), all(onBad, crashLoop)},
			aborted: true, want: "upgrade q, upgrade r",
		},
		"an abort during a blip": {
			pods: []event{all(onBad, probesFail(1)), all(onBad, probesFail(1))}, aborted: true, want: "upgrade p",
		},

		"a drain within its budget": {pods: []event{drained, fine}, drainSeconds: 30, minAvailable: 1, wakeAt: 26},
		"a drain whose budget is gone": {
			pods: []event{drained, blip}, drainSeconds: 30, want: "postpone p",
		},
		"a drain that is over, and whose budget is gone": {
			pods: []event{drainedBy("s", -60), blip}, drainSeconds: 30, want: "postpone p",
		},
		"a drain whose PDB is gone": {
			pods: []event{drained, all(upgradedTo("a:v2"), blip), fine}, drainSeconds: 30,
			maxUnavailable: 2, minAvailable: 2, want: "postpone p",
		},
		"two drains and room for one": {
			pods: []event{drained, drained, blip, fine}, drainSeconds: 30, maxUnavailable: 2, want: "postpone p",
		},
		"the same, before the kubelet has seen the open gate": {
			pods: []event{all(postponed(0), awaited), drained, blip, fine}, drainSeconds: 30, maxUnavailable: 2,
		},
		"soon after a postponed drain": {pods: []event{postponed(-10), fine}, drainSeconds: 30, wakeAt: 20},
		"long after a postponed drain": {pods: []event{postponed(-30), fine}, drainSeconds: 30, want: "drain p"},
		"drains of crash loops that are ready for a moment": {
			pods: []event{all(crashed(-1), drained), all(drained, crashLoop)}, drainSeconds: 30,
		},
	} {
		set := acceptedSet("a:v2", c.drainSeconds)
		set.Spec.UpdateStrategy.MaxUnavailable = new(intstr.FromInt32(max(1, c.maxUnavailable)))
		if c.aborted {
			abort(set)
		}
		fleet := fleetOf(set, "", 0)
		for i, history := range c.pods {
			pod := servingPod(acceptedSet("a:v1", c.drainSeconds), "pqrs"[i:i+1])
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web", Controller: new(true)}}
			fleet.Add(history(pod))
		}
		if c.minAvailable > 0 {
			fleet.Budgets = append(fleet.Budgets, disruptionBudgetOf(fleet, c.minAvailable))
		}

		step := fleet.Plan()
		if got := describe(fleet, &step); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if c.wakeAt != 0 && !step.WakeAt.Equal(after(c.wakeAt).Time) {
			t.Errorf("%s: the next step is after %s, want %d s", name, step.WakeAt.Sub(fleet.Now), c.wakeAt)
		}
	}
}

// disruptionBudgetOf returns a PodDisruptionBudget over the whole fleet, with a status that is up to date.
func disruptionBudgetOf(fleet *Fleet, minAvailable int32) policyv1.PodDisruptionBudget {
	healthy := int32(len(fleet.where(func(m *Member) bool { return podinfo.IsReady(m.Pod) })))
	return policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &fleet.Spec.Selector},
		Status: policyv1.PodDisruptionBudgetStatus{
			CurrentHealthy: healthy, DesiredHealthy: minAvailable, DisruptionsAllowed: max(0, healthy-minAvailable),
		},
	}
}

// describe lists the writes of a step that take a pod out of service or put one back.
func describe(fleet *Fleet, step *Step) string {
	var writes []string
	for _, move := range step.Upgrade {
		writes = append(writes, "upgrade "+move.Name)
	}
	for _, move := range step.Drain {
		writes = append(writes, "drain "+move.Name)
	}
	for _, m := range step.Reopen {
		verb := "reopen "
		if fleet.ReopenedGate(step, m).Reason == reasonPostponed {
			verb = "postpone "
		}
		writes = append(writes, verb+m.Name)
	}
	return strings.Join(writes, ", ")
}
