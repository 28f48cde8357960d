package sidecars

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// failProbes makes the readiness probes of all the pods' containers fail, or pass again.
func (s *site) failProbes(fail bool, pods ...*corev1.Pod) {
	s.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"sandbox.tidegate.dev/unready": "%t"}}}`, fail)
	for _, pod := range pods {
		rig.Must(s.t, s.Kube.Patch(s.t.Context(), pod, client.RawPatch(types.MergePatchType, patch)))
	}
}

// blip makes every pod unready for a moment, during which the check must hold.
func (s *site) blip(what string, check func() error) {
	s.t.Helper()
	pods := s.pods()
	s.failProbes(true, pods...)
	s.awaitUnready(len(pods))
	rig.Consistently(s.t, what, calm, check)
	s.failProbes(false, pods...)
}

// podsWhere returns a check that exactly so many pods pass the test.
func (s *site) podsWhere(test func(*corev1.Pod) bool, want int) func() error {
	return func() error {
		passing := slices.DeleteFunc(s.pods(), func(pod *corev1.Pod) bool { return !test(pod) })
		if len(passing) != want {
			return fmt.Errorf("there are %d, want %d", len(passing), want)
		}
		return nil
	}
}

func hasClosedGate(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == gate && c.Status == corev1.ConditionFalse
	})
}

func withAgent(image string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return agentOf(pod).image == image }
}

func TestAReadinessBlipDrainsNoFurtherPod(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), longDrain)
	s.deployment(4)
	s.put(plain("agent:v2"), longDrain)
	s.awaitUnready(1)

	s.blip("the drained pods", s.podsWhere(hasClosedGate, 1))
	rig.Eventually(t, "three pods that serve", func() error {
		if unready := slices.DeleteFunc(s.pods(), rig.IsReady); len(unready) > 1 {
			return fmt.Errorf("%d pods are unready", len(unready))
		}
		return nil
	})
}

func TestAReadinessBlipSpreadsNoBrokenImage(t *testing.T) {
	const broken = "agent:v2-pull-error"
	s := newSite(t)
	s.put(plain("agent:v1"))
	s.deployment(4)
	s.put(plain(broken))
	s.awaitSet("the fault", func(set *store.SidecarSet) bool { return set.Reason == "Blocked" })

	s.blip("the pods with the broken image", s.podsWhere(withAgent(broken), 1))
	s.awaitUnready(1)
	s.put(plain("agent:v3"))
	s.await("agent:v3", 4)
}

func TestAnotherSetsDrainSpreadsNoBrokenImage(t *testing.T) {
	const broken = "agent:v2-crash-loop"
	s := newSite(t)
	putProxy := func(image string) {
		const set = `{"selector": {"matchLabels": {"agent": "on"}}, "containers": [{"name": "proxy", "image": %q}],
			"updateStrategy": {"maxUnavailable": "50%%", "drainSeconds": 1}}`
		s.api.Do(http.MethodPut, s.path("sidecarsets/proxy"), fmt.Sprintf(set, image)).WantPut(t)
	}
	putProxy("proxy:v1")
	s.put(plain("agent:v1"), "updateStrategy: {maxUnavailable: 1}")
	s.deployment(8)
	s.put(plain(broken), "updateStrategy: {maxUnavailable: 1}")
	s.awaitSet("the fault", func(set *store.SidecarSet) bool { return set.Reason == "Blocked" })

	putProxy("proxy:v2")
	hasNewProxy := func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == "proxy:v2" })
	}
	rig.Eventually(t, "the pods with the new proxy", func() error {
		rig.Must(t, s.podsWhere(withAgent(broken), 1)())
		return s.podsWhere(hasNewProxy, 8)()
	})
	s.awaitUnready(1)
}

func TestADrainEndsWhenItsBudgetIsGone(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), longDrain)
	s.deployment(2)
	s.Create(t, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)),
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
		},
	})
	s.put(plain("agent:v2"), longDrain)
	s.awaitUnready(1)
	serving := slices.DeleteFunc(s.pods(), hasClosedGate)[0]

	s.failProbes(true, serving)
	rig.Eventually(t, "the drained pod's return", func() error {
		otherIsDrained := func(pod *corev1.Pod) bool { return pod.UID == serving.UID && hasClosedGate(pod) }
		rig.Must(t, s.podsWhere(otherIsDrained, 0)())
		return s.podsWhere(func(pod *corev1.Pod) bool { return pod.UID != serving.UID && rig.IsReady(pod) }, 1)()
	})
	s.awaitSet("the cause", func(set *store.SidecarSet) bool { return strings.Contains(set.Message, serving.Name) })

	// The drain does not start over the moment that the other pod is back.
	s.failProbes(false, serving)
	s.awaitUnready(0)
	rig.Consistently(t, "the drained pods", calm, s.podsWhere(hasClosedGate, 0))
}
