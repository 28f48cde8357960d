package sidecars

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	gate = "agent.sidecars.tidegate.dev/serving"
	// slowPull leaves the pod without a sidecar for a while, in which its kubelet reports the old one as ready.
	slowPull = "agent:v2-slow-pull-2s"

	shortDrain = "updateStrategy: {maxUnavailable: 1, drainSeconds: 1}"
	// longDrain outlasts the test, so a pod that is taken out stays out until something puts it back.
	longDrain = "updateStrategy: {maxUnavailable: 1, drainSeconds: 300}"
)

// neverServesWithoutItsSidecar checks every pod event until the test ends: a pod has been unready for the drain time
// when its image changes, and stays so until another container runs.
func (s *site) neverServesWithoutItsSidecar(drain time.Duration) {
	running := map[types.UID]agent{}
	unreadySince := map[types.UID]time.Time{}
	for _, pod := range s.pods() {
		running[pod.UID] = agentOf(pod)
	}
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			was, now := running[pod.UID], agentOf(pod)
			switch {
			case now.status.ContainerID != was.status.ContainerID:
				running[pod.UID] = now
			case now.image == was.image:
				unreadySince[pod.UID] = readyChangedAt(pod)
			case rig.IsReady(pod):
				return fmt.Errorf("%s is ready while its sidecar is replaced", pod.Name)
			case now.since.Sub(unreadySince[pod.UID]) < drain:
				return fmt.Errorf("%s went unready at %s, and was changed at %s",
					pod.Name, unreadySince[pod.UID], now.since)
			}
		}
		return nil
	})
}

func readyChangedAt(pod *corev1.Pod) time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

func (s *site) awaitUnready(want int) {
	s.t.Helper()
	rig.Eventually(s.t, "the pods' readiness", func() error {
		if unready := slices.DeleteFunc(s.pods(), rig.IsReady); len(unready) != want {
			return fmt.Errorf("%d pods are unready, want %d", len(unready), want)
		}
		return nil
	})
}

func (s *site) awaitImageInSpec(image string) {
	s.t.Helper()
	rig.Eventually(s.t, "a changed pod", func() error {
		if !slices.ContainsFunc(s.pods(), func(pod *corev1.Pod) bool { return agentOf(pod).image == image }) {
			return fmt.Errorf("no pod has %s", image)
		}
		return nil
	})
}

func (s *site) release(flags ...string) string {
	s.t.Helper()
	return s.Release(s.t, s.namespace, "SidecarSet/agent", flags...)
}

func TestADrainedPodNeverServesWithoutItsSidecar(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), "updateStrategy: {maxUnavailable: 1, drainSeconds: 2}")
	s.deployment(3)
	s.inPlace(1)
	s.neverServesWithoutItsSidecar(2 * time.Second)
	r := s.roll(slowPull, `[{replicas: 2, bakeSeconds: 1, pause: true}]`)
	r.AwaitGate(0)
	s.await(slowPull, 2)
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
	s.await("agent:v1", 3)
	s.awaitUnready(0)
}

func TestAskingForADrainChangesNoRevisionAndNoPod(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	s.deployment(2)
	before := s.awaitSet("the pods", func(set *store.SidecarSet) bool { return set.UpdatedPods == 2 })
	s.inPlace(0)
	s.put(plain("agent:v1"), shortDrain)
	s.awaitSet("the same revision", func(set *store.SidecarSet) bool {
		return set.UpdateStrategy.DrainSeconds == 1 && set.Revision == before.Revision && set.UpdatedPods == 2
	})

	// These pods have no gate, and cannot get one.
	s.put(plain("agent:v2"), shortDrain)
	s.awaitSet("the pods", func(set *store.SidecarSet) bool { return set.NeedsRecreatePods == 2 })
	rig.WantWords(t, s.list("sidecarsets/agent/pods")[0].Message, "updateStrategy.drainSeconds")
	rig.WantRefused(t, s.try(plain("agent:v2"), "updateStrategy: {drainSeconds: 301}"),
		http.StatusUnprocessableEntity, "updateStrategy.drainSeconds", "300")
}

func TestADrainThatIsCalledOffPutsThePodBack(t *testing.T) {
	t.Parallel()
	upgrade := func(s *site) *rig.Rollout {
		s.put(plain("agent:v2"), longDrain)
		return nil
	}
	roll := func(s *site) *rig.Rollout { return s.roll("agent:v2", `[]`) }
	for name, c := range map[string]struct {
		start   func(*site) *rig.Rollout
		callOff func(*site, *rig.Rollout)
	}{
		"paused": {upgrade, func(s *site, _ *rig.Rollout) {
			s.put(plain("agent:v2"), "updateStrategy: {drainSeconds: 300, paused: true}")
		}},
		"deleted": {upgrade, func(s *site, _ *rig.Rollout) {
			s.api.Do(http.MethodDelete, s.path("sidecarsets/agent"), nil).Want(s.t, http.StatusOK)
		}},
		"no longer selected": {upgrade, func(s *site, _ *rig.Rollout) {
			s.apply("selector: {matchLabels: {agent: other}}", plain("agent:v2"), longDrain)
		}},
		"rollout paused":   {roll, func(_ *site, r *rig.Rollout) { r.Do("pause") }},
		"rollout released": {roll, func(s *site, _ *rig.Rollout) { s.release() }},
		"rollout aborted": {roll, func(_ *site, r *rig.Rollout) {
			r.Do("abort")
			r.Await(store.PhaseRolledBack, "Aborted")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.put(plain("agent:v1"), longDrain)
			s.deployment(2)
			s.inPlace(1)
			r := c.start(s)
			s.awaitUnready(1)
			c.callOff(s, r)
			s.awaitUnready(0)
			rig.Must(t, s.has("agent:v1", 2)())
		})
	}
}

func TestAPodWhoseSetIsDeletedMidwayServesOnceItsSidecarRuns(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), shortDrain)
	s.deployment(1)
	s.neverServesWithoutItsSidecar(time.Second)
	s.put(plain(slowPull), shortDrain)
	s.awaitImageInSpec(slowPull)
	s.api.Do(http.MethodDelete, s.path("sidecarsets/agent"), nil).Want(t, http.StatusOK)
	s.awaitUnready(0)
}

func TestNoPodIsDrainedForAChangeThatAPolicyDenies(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), shortDrain)
	s.deployment(2)
	s.inPlace(0)
	s.Deny(t, s.namespace, "", "pods",
		"object != null && object.spec.containers.exists(c, c.image == 'agent:v2')", "v2 is not signed")
	s.try(plain("agent:v2"), shortDrain).WantPut(t)
	s.awaitSet("the refusal", func(set *store.SidecarSet) bool {
		return strings.Contains(set.Message, "v2 is not signed")
	})
}

func TestDrainedPodsOutliveTheServer(t *testing.T) {
	s := ownSite(t)
	s.put(plain("agent:v1"), shortDrain)
	s.deployment(2)
	s.neverServesWithoutItsSidecar(time.Second)

	// Killed while a pod drains, and again while its sidecar is replaced, the server takes the upgrade up.
	s.put(plain(slowPull), shortDrain)
	s.awaitUnready(1)
	s.server.Kill()
	rig.Must(t, s.server.Start())
	s.awaitImageInSpec(slowPull)
	s.server.Kill()
	rig.Must(t, s.server.Start())
	s.await(slowPull, 2)
	s.awaitUnready(0)

	// With no server, a new pod gets no gate, and `tidegate release` opens the closed one.
	s.put(plain("agent:v3"), longDrain)
	s.awaitUnready(1)
	s.server.Kill()
	s.Create(t, s.pod("unseen"))
	_, err := s.Kubectl("delete", "sidecarsets.tidegate.dev/agent", "--namespace", s.namespace)
	rig.Must(t, err)
	rig.WantWords(t, s.release("--dry-run"), "out of service: 1")
	rig.WantWords(t, s.release(), "opened: 1")
	s.awaitUnready(0)

	// A replica that cannot become the leader serves the webhook, so it must open new pods' gates too.
	s.Create(t, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: "tidegate"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("another"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro()),
		},
	})
	gated := s.pod("gated")
	gated.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: gate}}
	s.Create(t, gated)
	_, err = s.Run("controller", "--leader-elect=true")
	rig.Must(t, err)
	s.awaitUnready(0)
}
