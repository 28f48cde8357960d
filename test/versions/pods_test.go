package versions

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func sidecarInjectionAndUpgrade(s *site) {
	s.put("sidecarsets/agent", map[string]any{
		"selector":   metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
		"containers": []any{map[string]any{"name": "agent", "image": "agent:v1", "securityContext": rig.Restricted()}},
	})
	deployment := s.deployment(3)
	rig.Eventually(s.t, "the webhook", func() error {
		template := deployment.Spec.Template.DeepCopy()
		probe := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		probe.Namespace, probe.Name = s.namespace, "probe"
		rig.Must(s.t, s.Kube.Create(s.t.Context(), probe, client.DryRunAll))
		if containerOf(probe, "agent").Image == "" {
			return errors.New("a new pod would have no sidecar")
		}
		return nil
	})
	s.CreateReady(s.t, deployment)
	old, next := rig.Mirrored("agent:v1"), rig.Mirrored("agent:v2")
	before := s.awaitServing("agent", map[string]int{old: 3})
	s.keepsReady(2)

	rollout := s.api.Start(s.t, s.namespace,
		`{target: {kind: SidecarSet, name: agent}, images: {agent: "agent:v2"}, `+gated+"}")
	rollout.AwaitGate(0)
	s.awaitServing("agent", map[string]int{old: 2, next: 1})
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	after := s.awaitServing("agent", map[string]int{next: 3})
	if !slices.Equal(uids(before), uids(after)) {
		s.t.Error("the upgrade has replaced pods")
	}
}

func standbyPromotion(s *site) {
	// A cold pod that got ready first would keep its place. With these images none does.
	const first, second = "web:v1-slow-start-6s", "web:v2-slow-start-6s"
	deployment := s.deployment(1)
	deployment.Spec.Template.Spec.Containers[0].Image = first
	s.put("standbypools/web", map[string]any{
		"target":   map[string]string{"kind": "Deployment", "name": "web"},
		"replicas": 1,
	})
	s.CreateReady(s.t, deployment)
	s.awaitPods(standsBy, "app", map[string]int{admitted(first): 1})

	s.roll("Deployment", second, "batches: [{replicas: 100%}]").Await(store.PhaseSucceeded, "Completed")
	standby := s.awaitPods(standsBy, "app", map[string]int{admitted(second): 1})[0]
	rig.Eventually(s.t, "a pod to promote", func() error {
		var pool store.StandbyPool
		s.api.Do(http.MethodGet, s.path("standbypools/web"), nil).Decode(s.t, &pool)
		if pool.Ready != 1 {
			return fmt.Errorf("the pool is %+v", pool)
		}
		return nil
	})

	s.Scale(s.t, deployment, 2)
	serving := s.awaitServing("app", map[string]int{admitted(second): 2})
	if !slices.Contains(uids(serving), standby.UID) {
		s.t.Errorf("%s was not promoted", standby.Name)
	}
	s.awaitPods(standsBy, "app", map[string]int{admitted(second): 1})
}
