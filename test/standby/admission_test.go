package standby

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// servingOnly is a label that standby pods lack.
var servingOnly = map[string]string{"app": "web"}

func hasProxy(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == rig.ProxyContainer
	})
}

func (s *site) setImage(image string) {
	const patch = `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": %q}]}}}}`
	s.patch(s.web("", 0), fmt.Sprintf(patch, image))
}

func (s *site) putAgent(image string) {
	const set = `{"selector": {"matchLabels": {"app": "web"}}, "containers": [{"name": "agent", "image": %q}]}`
	s.api.Do(http.MethodPut, s.path+"sidecarsets/agent", fmt.Sprintf(set, image)).WantPut(s.t)
}

// wantNoPromotion fails the test if a pod that stood by ever serves.
func (s *site) wantNoPromotion() {
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		serving, _ := split(all)
		for _, pod := range serving {
			if strings.HasPrefix(pod.Name, "web-standby-") {
				return fmt.Errorf("%s was promoted; it has the proxy: %t", pod.Name, hasProxy(pod))
			}
		}
		return nil
	})
}

// wantAtMostStandbyPods fails the test if more standby pods than that are ever made.
func (s *site) wantAtMostStandbyPods(limit int) {
	seen := sets.New[types.UID]()
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		_, standby := split(all)
		for _, pod := range standby {
			seen.Insert(pod.UID)
		}
		if seen.Len() > limit {
			return fmt.Errorf("%d standby pods were made, want at most %d", seen.Len(), limit)
		}
		return nil
	})
}

func TestAPodThatAWebhookPassedOverIsNotPromoted(t *testing.T) {
	s := newSite(t)
	s.withPool(1, 2)
	s.wantNoPromotion()
	s.wantAtMostStandbyPods(2)
	before := s.serving()

	// The webhook arrives after the pool has filled, and nothing tells Tidegate of it.
	s.InjectProxy(t, s.namespace, servingOnly)
	s.scale(3)
	s.awaitServing(3, 1, before)
	if n := len(s.serving().where(hasProxy)); n != 2 {
		t.Fatalf("%d of the 2 new pods have the proxy", n)
	}
	s.awaitCondition("AdmissionDiffers", "spec.containers[mesh-proxy], spec.readinessGates[lb.example/target-healthy]")
	s.awaitCondition("Ready", "No pod stands by")
	s.awaitStandby("no standby pod", none)
}

func TestAPoolFillsOnceAWebhookCoversItsPods(t *testing.T) {
	s := newSite(t)
	s.InjectProxy(t, s.namespace, servingOnly)
	s.CreateReady(t, s.web("web:v1", 1))
	s.wantAtMostStandbyPods(1)
	s.put(1)
	s.awaitCondition("AdmissionDiffers", "lacks these labels, on which a webhook may select: app.")

	s.InjectProxy(t, s.namespace, map[string]string{poolLabel: "web"})
	s.awaitFull(1)
	if !hasProxy(s.standby()[0]) {
		t.Error("the standby pod has no proxy")
	}
}

func TestAWarmRolloutRunsColdUnderSuchAWebhook(t *testing.T) {
	s := newSite(t)
	s.InjectProxy(t, s.namespace, servingOnly)
	s.CreateReady(t, s.web("web:v1", 2))
	s.wantNoPromotion()
	s.wantAtMostStandbyPods(0)

	r := s.roll(`[{replicas: 1, pause: true}]`, "prewarm: true\nkeepWarm: 1")
	r.AwaitGate(0)
	r.Until("the condition", func(view *store.Rollout) bool {
		return slices.ContainsFunc(view.Conditions, func(c store.Condition) bool {
			return c.Type == "AdmissionDiffers" && strings.Contains(c.Message, rig.ProxyContainer)
		})
	})
	r.Do("resume")
	r.Await(store.PhaseSucceeded, "Completed")
}

func TestWebhooksThatTreatBothAlikeDoNotStopAPromotion(t *testing.T) {
	s := newSite(t)
	s.InjectProxy(t, s.namespace, nil)
	identify := func(pod *unstructured.Unstructured) {
		spec := pod.Object["spec"].(map[string]any)
		volumes, _ := spec["volumes"].([]any)
		spec["volumes"] = append(volumes,
			map[string]any{"name": "certs-" + rand.String(8), "emptyDir": map[string]any{}})
		_ = unstructured.SetNestedField(pod.Object, rand.String(8), "metadata", "annotations", "identity.example/id")
		// A mesh names a pod's service after a label that standby pods lack.
		_ = unstructured.SetNestedField(pod.Object, "of-"+pod.GetLabels()["app"]+"-pods", "metadata", "labels",
			"service")
	}
	s.Mutate(t, s.namespace, rig.Webhook{Name: "identity", Resources: []string{"pods"}, Edit: identify})
	s.put(1)
	s.putAgent("agent:v1")
	d := s.web(v1, 1)
	d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew:           1,
		TopologyKey:       "zone",
		WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector:     d.Spec.Selector,
		MatchLabelKeys:    []string{"pod-template-hash"},
	}}
	s.CreateReady(t, d)
	warm := s.awaitStandby("a pod with both sidecars", func(standby pods) bool {
		return len(standby) == 1 && len(standby[0].Spec.Containers) == 3 && rig.IsReady(standby[0])
	})
	s.awaitFull(1)

	s.scale(2)
	s.awaitServing(2, 1, warm)
	if got := s.serving().among(warm)[0].Labels["service"]; got != "of-web-pods" {
		t.Errorf("the promoted pod has the label service=%s, unlike a cold one", got)
	}
}

func TestPodsFromBeforeAWebhookAreReplaced(t *testing.T) {
	s := newSite(t)
	s.withPool(1, 1)
	before := s.serving()
	s.wantNoPromotion()
	s.wantAtMostStandbyPods(2)

	s.InjectProxy(t, s.namespace, nil)
	s.scale(2)
	s.awaitServing(2, 1, before)
	s.awaitStandby("a pod with the proxy", func(standby pods) bool { return len(standby) == 1 && hasProxy(standby[0]) })
}

func TestAStandbyPodGetsTheImageThatANewPodWould(t *testing.T) {
	s := newSite(t)
	s.MirrorImages(t, s.namespace)
	var trials atomic.Int32
	s.Mutate(t, s.namespace, rig.Webhook{
		Name:           "count",
		Resources:      []string{"pods"},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: servingOnly},
		Edit:           func(*unstructured.Unstructured) { trials.Add(1) },
	})
	// With no pods of its own, only dry runs have the Deployment's labels.
	const size = 20
	s.CreateReady(t, s.web("web:v1", 0))
	s.put(size)
	s.awaitFull(size)
	before := s.standby()

	trials.Store(0)
	s.setImage("web:v2")
	now := s.awaitStandby("a new image", func(now pods) bool { return none(now.on(rig.Mirrored("web:v1"))) })
	if n := len(now.among(before).on(rig.Mirrored("web:v2"))); n != size {
		t.Fatalf("%d of %d pods got the mirror's image in place; one has %s", n, size, now[0].Spec.Containers[0].Image)
	}
	s.awaitFull(size)
	if n := trials.Load(); n >= size {
		t.Errorf("%d dry runs were made for %d pods", n, size)
	}
}

func TestUnderAFullQuotaANewImageTakesANewPod(t *testing.T) {
	s := newSite(t)
	s.MirrorImages(t, s.namespace)
	s.CreateReady(t, s.web("web:v1", 0))
	s.put(1)
	s.awaitFull(1)
	s.quota(1)
	rig.Eventually(t, "a full quota", func() error {
		output, _ := s.Kubectl("run", "probe", "--image=web:v1", "--dry-run=server", "--namespace", s.namespace)
		if !strings.Contains(output, "exceeded quota") {
			return fmt.Errorf("kubectl says %s", output)
		}
		return nil
	})

	s.setImage("web:v2")
	now := s.awaitStandby("a new image", func(now pods) bool {
		return len(now) == 1 && none(now.on(rig.Mirrored("web:v1")))
	})
	if got := now[0].Spec.Containers[0].Image; got != rig.Mirrored("web:v2") {
		t.Errorf("the pod has the image %s", got)
	}
}

func TestAMirrorThatNeverSeesASidecarDoesNotRewriteItsUpgrade(t *testing.T) {
	s := newSite(t)
	rewrite := func(pod *unstructured.Unstructured) {
		for _, item := range pod.Object["spec"].(map[string]any)["containers"].([]any) {
			container := item.(map[string]any)
			container["image"] = rig.Mirrored(container["image"].(string))
		}
	}
	// It runs before Tidegate's webhook, and is not invoked again.
	s.Mutate(t, s.namespace, rig.Webhook{Name: "mirror", Resources: []string{"pods"}, Edit: rewrite})
	s.putAgent("agent:v1")
	s.CreateReady(t, s.web("web:v1", 0))
	s.put(1)
	before := s.awaitStandby("a pod with the sidecar", func(now pods) bool {
		return len(now) == 1 && len(now[0].Spec.Containers) == 2 && rig.IsReady(now[0])
	})

	s.putAgent("agent:v2")
	now := s.awaitStandby("its upgrade", func(now pods) bool {
		return len(now.among(before)) == 1 && strings.HasSuffix(now[0].Spec.Containers[1].Image, "agent:v2")
	})
	if got := now[0].Spec.Containers[1].Image; got != "agent:v2" {
		t.Errorf("the sidecar has the image %s, which a new pod would not get", got)
	}
}
