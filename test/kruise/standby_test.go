//go:build kruise && linux

package kruise

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

// A cold pod of these images stays cold for long enough to be replaced on a busy machine.
const slowV1, slowV2 = "web:v1-slow-start-6s", "web:v2-slow-start-6s"

func standsBy(pod *corev1.Pod) bool  { return pod.Labels["tidegate.dev/standby-pool"] != "" }
func isServing(pod *corev1.Pod) bool { return pod.Labels["app"] == "web" }

func (s *site) tryPool(replicas int) rig.Reply {
	body := fmt.Sprintf(`{"target": {"kind": "CloneSet", "name": "web"}, "replicas": %d}`, replicas)
	return s.api.Do(http.MethodPut, s.path+"standbypools/web", body)
}

// withPool returns the CloneSet "web" once it and a full pool are ready. It adds the YAML to the CloneSet's spec.
func (s *site) withPool(size int64, standby int, more string) (*unstructured.Unstructured, pods) {
	s.t.Helper()
	s.tryPool(standby).WantPut(s.t)
	set := openkruise.CloneSet(s.namespace, "web", slowV1, size)
	spec := set.Object["spec"].(map[string]any)
	rig.Must(s.t, yaml.Unmarshal([]byte(more), &spec))
	s.Create(s.t, set)
	s.awaitSettled(set)
	return set, s.awaitFull(standby, slowV1)
}

// awaitPool waits for a pool whose condition Ready has the words.
func (s *site) awaitPool(words string, test func(*store.StandbyPool) bool) {
	s.t.Helper()
	rig.Eventually(s.t, "the pool", func() error {
		var pool store.StandbyPool
		s.api.Do(http.MethodGet, s.path+"standbypools/web", nil).Decode(s.t, &pool)
		says := func(c store.Condition) bool { return c.Type == "Ready" && strings.Contains(c.Message, words) }
		if !slices.ContainsFunc(pool.Conditions, says) || (test != nil && !test(&pool)) {
			return fmt.Errorf("it is %+v", pool)
		}
		return nil
	})
}

// awaitFull returns the standby pods once there are n, all ready on the image.
func (s *site) awaitFull(n int, image string) (standby pods) {
	s.t.Helper()
	runsImage := func(pod *corev1.Pod) bool {
		runs := func(status corev1.ContainerStatus) bool { return strings.HasSuffix(status.Image, image) }
		return rig.IsReady(pod) && slices.ContainsFunc(pod.Status.ContainerStatuses, runs)
	}
	s.awaitPool("Every standby pod is ready", func(pool *store.StandbyPool) bool {
		standby = s.pods().where(standsBy)
		return int(pool.Ready) == n && len(standby) == n && len(standby.on(image).where(runsImage)) == n
	})
	return standby
}

// awaitServing waits until size pods serve, all ready, of which kept are among the given ones.
func (s *site) awaitServing(size, kept int, among pods) {
	s.t.Helper()
	rig.Eventually(s.t, "the serving pods", func() error {
		serving := s.pods().where(isServing)
		ready, expected := len(serving.where(rig.IsReady)), len(serving.among(among))
		if len(serving) != size || ready != size || expected != kept {
			return fmt.Errorf("%d serve, %d are ready and %d are the expected ones", len(serving), ready, expected)
		}
		return nil
	})
}

func (s *site) awaitNoStandby() {
	s.t.Helper()
	rig.Eventually(s.t, "the standby pods to be gone", func() error {
		if left := pods(s.Pods(s.t, s.namespace)).where(standsBy); len(left) > 0 {
			return fmt.Errorf("%d are left", len(left))
		}
		return nil
	})
}

func (s *site) resize(set *unstructured.Unstructured, size int) {
	s.t.Helper()
	s.patch(set, fmt.Sprintf(`{"spec": {"replicas": %d}}`, size))
}

func (s *site) setContainer(set *unstructured.Unstructured, image, more string) {
	s.t.Helper()
	const patch = `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": %q %s}]}}}}`
	s.patch(set, fmt.Sprintf(patch, image, more))
}

// forbidLossOfReadyPods fails the test if a ready pod that serves is deleted from now on.
func (s *site) forbidLossOfReadyPods() {
	wasReady := map[string]bool{}
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		serving := pods(all).where(isServing)
		for _, pod := range serving {
			if !isStaying(pod) && wasReady[pod.Name] {
				return fmt.Errorf("%s was deleted while it was ready", pod.Name)
			}
			wasReady[pod.Name] = isStaying(pod) && rig.IsReady(pod)
		}
		return nil
	})
}

func TestStandbyPodsComeAndGoWithTheirPoolAndTheirCloneSet(t *testing.T) {
	s := newSite(t)
	s.tryPool(2).WantPut(t)
	s.awaitPool("once CloneSet web exists", nil)
	set := s.createCloneSet(slowV1, 2)
	own := s.pods().where(isServing)
	first := s.awaitFull(2, slowV1)

	s.tryPool(4).WantPut(t)
	grown := s.awaitFull(4, slowV1)
	if kept := grown.among(first); len(kept) != 2 {
		t.Errorf("the pool kept %d of its pods as it grew", len(kept))
	}
	s.tryPool(1).WantPut(t)
	if kept := s.awaitFull(1, slowV1).among(grown); len(kept) != 1 {
		t.Error("the pool made a new pod as it shrank")
	}
	s.awaitServing(2, 2, own)
	s.awaitSettled(set)

	rig.Must(t, s.Kube.Delete(t.Context(), set))
	s.awaitNoStandby()
	s.awaitPool("once CloneSet web exists", nil)
}

func TestStandbyPodsFollowTheTemplate(t *testing.T) {
	s := newSite(t)
	set, first := s.withPool(1, 2, "")
	s.setContainer(set, slowV2, "")
	if kept := s.awaitFull(2, slowV2).among(first); len(kept) != 2 {
		t.Errorf("%d pods took a new image in place", len(kept))
	}
	s.setContainer(set, slowV2, `, "args": ["--verbose"]`)
	rig.Eventually(t, "new standby pods", func() error {
		if kept := s.pods().among(first); len(kept) > 0 {
			return fmt.Errorf("%d old ones are left", len(kept))
		}
		return nil
	})
	recreated := s.awaitFull(2, slowV2)
	for _, pod := range recreated {
		rig.WantWords(t, fmt.Sprint(pod.Spec.Containers[0].Args), "--verbose")
	}

	s.awaitSettled(set)
	s.resize(set, 3)
	s.awaitServing(3, 2, recreated)
}

func TestStandbyPodsArePromotedFirstAndThePoolRefills(t *testing.T) {
	s := newSite(t)
	set, standby := s.withPool(2, 2, "minReadySeconds: 2")
	own := s.pods().where(isServing)
	s.forbidLossOfReadyPods()

	s.resize(set, 5)
	s.awaitServing(5, 4, slices.Concat(own, standby))
	refilled := s.awaitFull(2, slowV1)
	s.awaitPool("", func(pool *store.StandbyPool) bool { return pool.Promoted == 2 && pool.ColdStarts == 1 })
	s.awaitSettled(set)
	if updated := number(set, "status", "updatedReplicas"); updated != 5 || len(refilled.among(standby)) > 0 {
		t.Errorf("OpenKruise counts %d pods as its revision's, and the pool has %d old ones",
			updated, len(refilled.among(standby)))
	}

	// To OpenKruise a promoted pod is one of its own, which it updates in place.
	serving := s.pods().where(isServing)
	s.patch(set, `{"spec": {"minReadySeconds": 0}}`)
	s.setContainer(set, "web:v2", "")
	rig.Eventually(t, "an update in place", func() error {
		updated := s.pods().among(serving).on("web:v2").where(hasRestarted).where(rig.IsReady)
		if len(updated) != 5 {
			return fmt.Errorf("%d pods are updated", len(updated))
		}
		return nil
	})
	for _, promoted := range s.pods().among(standby) {
		cold := s.pods().among(own)[0]
		got, want := slices.Sorted(maps.Keys(promoted.Labels)), slices.Sorted(maps.Keys(cold.Labels))
		if !slices.Equal(got, want) || !slices.Equal(promoted.Spec.ReadinessGates, cold.Spec.ReadinessGates) {
			t.Errorf("a promoted pod has %v and %v, and a cold one %v and %v",
				got, promoted.Spec.ReadinessGates, want, cold.Spec.ReadinessGates)
		}
	}
}

func TestAStandbyPodTakesThePlaceOfALostOneAndOfTheFirst(t *testing.T) {
	s := newSite(t)
	set, standby := s.withPool(0, 2, "")
	s.resize(set, 1)
	s.awaitServing(1, 1, standby)
	rig.Must(t, s.Kube.Delete(t.Context(), s.pods().where(isServing)[0]))
	s.awaitServing(1, 1, standby)

	s.api.Do(http.MethodDelete, s.path+"standbypools/web", nil).Want(t, http.StatusOK)
	s.awaitNoStandby()
	s.awaitServing(1, 1, standby)
}

func TestBesideACanaryOnlyStablePlacesAreFilled(t *testing.T) {
	s := newSite(t)
	set, standby := s.withPool(2, 2, `updateStrategy: {type: InPlaceIfPossible, partition: 99%}`)
	s.setContainer(set, "web:v2", "")
	rig.Eventually(t, "the canary", func() error {
		if canaries := s.pods().on("web:v2").where(hasRestarted).where(rig.IsReady); len(canaries) != 1 {
			return fmt.Errorf("there are %d", len(canaries))
		}
		return nil
	})
	before := s.pods().where(isServing)
	s.forbidLossOfReadyPods()
	s.resize(set, 4)
	s.awaitServing(4, 4, slices.Concat(before, standby))
	s.awaitFull(2, slowV1)
	if canaries := s.pods().on("web:v2"); len(canaries) != 1 {
		t.Errorf("%d pods run the canary's image", len(canaries))
	}
}

// Here OpenKruise would answer a promotion by deleting a ready pod of the new revision.
func TestAtARolloutsGateThePoolStaysStableAndPromotesNothing(t *testing.T) {
	s := newSite(t)
	set, standby := s.withPool(2, 2, "")
	rollout := s.api.Start(t, s.namespace, `{target: {kind: CloneSet, name: web}, images: {app: "web:v2"},
  batches: [{replicas: 25%, pause: true}, {replicas: 100%}]}`)
	rollout.AwaitGate(0)
	s.awaitPool("None is promoted while the CloneSet is between revisions", nil)
	before := s.pods().where(isServing)
	s.forbidLossOfReadyPods()

	s.resize(set, 4)
	s.awaitServing(4, 2, before)
	waiting := s.awaitFull(2, slowV1).among(standby)
	if started := s.pods().on("web:v2"); len(started) != 1 || len(waiting) != 2 {
		t.Errorf("%d pods run the new image, and %d of the first standby pods are left", len(started), len(waiting))
	}

	rollout.Do("resume")
	rollout.Until("its end", func(view *store.Rollout) bool { return view.Phase == store.PhaseSucceeded })
	if kept := s.awaitFull(2, "web:v2").among(standby); len(kept) != 2 {
		t.Errorf("%d standby pods took the released image in place", len(kept))
	}
}

func TestLifecycleHooksApplyFromThePromotionOn(t *testing.T) {
	s := newSite(t)
	set, standby := s.withPool(1, 2, `
template:
  metadata: {labels: {app: web}, finalizers: [shop.test/drain]}
  spec: {containers: [{name: app, image: "`+slowV1+`"}]}
lifecycle:
  preNormal: {labelsHandler: {shop.test/registered: "true"}}
  preDelete: {finalizersHandler: [shop.test/drain], markPodNotReady: true}`)
	inState := func(state string, wanted pods) pods {
		var found pods
		rig.Eventually(t, "one pod in "+state, func() error {
			found = s.pods().where(func(pod *corev1.Pod) bool {
				return pod.Labels["lifecycle.apps.kruise.io/state"] == state
			})
			if wanted != nil {
				found = found.among(wanted)
			}
			if len(found) != 1 {
				return fmt.Errorf("there are %d", len(found))
			}
			return nil
		})
		return found
	}
	kept := slices.Concat(s.pods().where(isServing), standby)
	s.resize(set, 2)
	cold := inState("PreparingDelete", nil)
	if len(cold.among(kept)) > 0 {
		t.Fatalf("OpenKruise is deleting %s, which is not the cold pod", cold[0].Name)
	}
	s.patch(cold[0], `{"metadata": {"finalizers": null}}`)
	s.awaitServing(2, 2, kept)

	promoted := inState("PreparingNormal", standby)[0]
	rig.WantWords(t, fmt.Sprint(promoted.Finalizers), "shop.test/drain")
	s.patch(promoted, `{"metadata": {"labels": {"shop.test/registered": "true"}}}`)
	inState("Normal", standby)

	// Nobody would lift a standby pod's finalizer.
	s.tryPool(0).WantPut(t)
	s.awaitNoStandby()
}

func TestAFullQuotaTakesStandbyPodsIntoTheCloneSet(t *testing.T) {
	s := newSite(t)
	set, standby := s.withPool(1, 2, "")
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "pods"}}
	quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("3")}
	s.Create(t, quota)
	rig.Eventually(t, "the quota to count", func() error {
		rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKeyFromObject(quota), quota))
		if used := quota.Status.Used.Pods().Value(); used != 3 {
			return fmt.Errorf("it counts %d pods", used)
		}
		return nil
	})
	s.resize(set, 3)
	s.awaitServing(3, 2, standby)
	s.awaitPool("exceeded quota", nil)
}

func TestStandbyPodsAndOpenKruisesSidecars(t *testing.T) {
	s := newSite(t)
	const logs = `{name: logs, image: "logs:v1"}`
	s.applySidecarSet(logs)
	s.tryPool(1).WantPut(t)
	set := s.createCloneSet(slowV1, 1)
	s.awaitPool("spec.containers[logs]", nil)

	s.applySidecarSetFor(`{matchExpressions: [{key: sidecars, operator: DoesNotExist}]}`, logs)
	standby := s.awaitFull(1, slowV1)
	s.resize(set, 2)
	s.awaitServing(2, 1, standby.on("logs:v1"))
}

func TestACloneSetWithVolumeClaimTemplatesCanHaveNoPool(t *testing.T) {
	s := newSite(t)
	set, _ := s.withPool(0, 1, "")
	s.patch(set, `{"spec": {"volumeClaimTemplates": [{"metadata": {"name": "data"},
		"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]}}`)
	s.awaitPool("has volumeClaimTemplates", nil)
	s.awaitNoStandby()
	s.api.Do(http.MethodDelete, s.path+"standbypools/web", nil).Want(t, http.StatusOK)
	rig.WantRefused(t, s.tryPool(1), http.StatusUnprocessableEntity, "has volumeClaimTemplates")
}

func TestADeploymentOfTheSameNameHasItsOwnPool(t *testing.T) {
	s := newSite(t)
	set, standby := s.withPool(1, 1, "")
	deployment := rig.Deployment(s.namespace, "other", slowV1, 1)
	deployment.Name = "web"
	s.Create(t, deployment)
	const pool = `{"target": {"kind": "Deployment", "name": "web"}, "replicas": 1}`
	s.api.Do(http.MethodPut, s.path+"standbypools/other", pool).WantPut(t)
	var others pods
	rig.Eventually(t, "both pools", func() error {
		all := s.pods().where(standsBy).where(rig.IsReady)
		others = all.where(func(pod *corev1.Pod) bool { return pod.UID != standby[0].UID })
		if len(all) != 2 || len(others) != 1 {
			return fmt.Errorf("%d pods stand by, %d of them new", len(all), len(others))
		}
		return nil
	})
	s.resize(set, 2)
	s.awaitServing(2, 1, standby)
	if len(s.pods().where(standsBy).among(others)) != 1 {
		t.Error("the Deployment's standby pod is gone")
	}
}
