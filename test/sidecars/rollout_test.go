package sidecars

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const slowV2 = "agent:v2-slow-start-500ms"

// apiNeverEarly asks the API about each pod that an event shows as Updating. An answer of Normal
// must be borne out by the pod afterwards.
func (s *site) apiNeverEarly() {
	asked := map[string]bool{}
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			if agentOf(pod).state != "Updating" || asked[pod.ResourceVersion] {
				continue
			}
			asked[pod.ResourceVersion] = true
			reply := s.api.Do(http.MethodGet, s.path("pods/"+pod.Name+"/sidecars"), nil)
			// A cached list may be behind, but then shows the old image too.
			var listed store.Page[store.PodSidecar]
			list := s.api.Do(http.MethodGet, s.path("sidecarsets/agent/pods?state=Normal"), nil)
			if list.Status != http.StatusOK || json.Unmarshal(list.Body, &listed) != nil {
				return fmt.Errorf("the list of Normal pods is %s", list)
			}
			saysNormal := !bytes.Contains(reply.Body, []byte(`"state":"Updating"`)) ||
				slices.ContainsFunc(listed.Items, func(item store.PodSidecar) bool {
					return item.Pod == pod.Name && item.Images["agent"] == agentOf(pod).image
				})
			// The test's context ends before the last events are checked.
			var after corev1.Pod
			if err := s.Kube.Get(context.Background(), client.ObjectKeyFromObject(pod), &after); err != nil {
				return err
			}
			a := agentOf(&after)
			if saysNormal && a.image == slowV2 && (!a.status.Ready || a.status.RestartCount == 0) {
				return fmt.Errorf("the API shows Normal for %+v", a)
			}
		}
		return nil
	})
}

func TestARolloutUpgradesSidecarsInPlace(t *testing.T) {
	t.Parallel()
	for name, sidecar := range map[string]func(string) string{"plain": plain, "native": native} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.put(sidecar("agent:v1"), "updateStrategy: {maxUnavailable: 2}")
			s.deploymentOn("v1.32.0", "web", 10)
			s.inPlace(2)
			s.apiNeverEarly()
			r := s.roll(slowV2, `[{replicas: 3, bakeSeconds: 1, pause: true}]`)
			view := r.AwaitGate(0)
			if view.UpdatedReadyReplicas != 3 || view.Replicas != 10 || view.PreviousImages["agent"] != "agent:v1" {
				t.Errorf("at the gate it is %+v", view)
			}
			s.holdsAt(slowV2, 3)
			s.awaitSet("the counts", func(set *store.SidecarSet) bool {
				return set.MatchedPods == 10 && set.UpdatedPods == 3 && set.UpdatingPods == 0 && set.Rollout != "" &&
					set.Containers[0].Image == slowV2
			})
			var pods store.Page[store.Pod]
			s.api.Do(http.MethodGet, r.Path+"/pods", nil).Decode(t, &pods)
			for _, pod := range pods.Items {
				if len(pods.Items) != 10 || pod.Sidecars[0].State != store.SidecarNormal ||
					pod.Sidecars[0].UpToDate != pod.Updated {
					t.Errorf("one of %d pods is %+v", len(pods.Items), pod)
				}
			}
			rig.WantRefused(t, s.try(sidecar("agent:v3")), http.StatusConflict, "held by rollout")
			rig.WantRefused(t, s.api.Do(http.MethodDelete, s.path("sidecarsets/agent"), nil), http.StatusConflict,
				"held by rollout")
			output, _ := s.Kubectl("patch", "sidecarsets.tidegate.dev/agent", "--namespace", s.namespace,
				"--type=merge", "--patch", `{"spec": {"updateStrategy": {"paused": true}}}`)
			rig.WantWords(t, output, "holds SidecarSet agent")

			r.Resize(`[{replicas: 3, bakeSeconds: 1, pause: true}, {replicas: 50%, pause: true}]`).
				View(t, http.StatusOK)
			r.Do("resume")
			r.AwaitGate(1)
			s.await(slowV2, 5)
			r.Do("resume")
			r.Await(store.PhaseSucceeded, "Completed")
			rig.Must(t, s.has(slowV2, 10)())
			rig.WantWords(t, s.api.Do(http.MethodGet, s.path("sidecarsets/agent/spec"), nil).String(), slowV2)

			s.api.Rollout(t, s.namespace, r.Try("undo").View(t, http.StatusCreated).Name).
				Await(store.PhaseSucceeded, "Completed")
			s.holdsAt("agent:v1", 10)
		})
	}
}

func TestAPlatformWideSetShowsEachTenantItsOwnPods(t *testing.T) {
	first := newSite(t)
	tenants := []*site{first, siteOn(t, first.Rig, shared), siteOn(t, first.Rig, shared)}
	outsider, platform := siteOn(t, first.Rig, shared), *first
	platform.namespace = system
	for _, s := range tenants {
		_, err := s.Kubectl("label", "namespace", s.namespace, "tier=paas")
		rig.Must(t, err)
	}
	reply := platform.try(plain("agent:v1"), "namespaceSelector: {matchLabels: {tier: paas}}",
		"updateStrategy: {maxUnavailable: 3}")
	reply.View(t, http.StatusCreated)
	for i, s := range tenants {
		s.awaitInjection()
		s.deployment(int32(3 + i/2))
		s.inPlace(3)
		s.apiNeverEarly()
	}
	outsider.deployment(1)
	if pod := outsider.pods()[0]; len(pod.Spec.Containers) != 1 {
		t.Errorf("a pod outside the selector has %d containers", len(pod.Spec.Containers))
	}

	r := platform.roll(slowV2, `[{replicas: 3, pause: true}]`)
	r.AwaitGate(0)
	rig.Consistently(t, "3 new sidecars", calm, func() error {
		n := normalOn(slowV2, slices.Concat(tenants[0].pods(), tenants[1].pods(), tenants[2].pods()))
		if n != 3 {
			return fmt.Errorf("there are %d", n)
		}
		return nil
	})
	if all := platform.list("sidecarsets/agent/pods"); len(all) != 10 {
		t.Errorf("the platform sees %d pods", len(all))
	}
	tenant, other := *first, tenants[1].namespace
	tenant.api = shared.As(first.Token("tenant", first.namespace+"=admin"))
	tenant.awaitSet("the tenant's share", func(set *store.SidecarSet) bool {
		return set.MatchedPods == 3 && set.PlatformWide && set.Scope == first.namespace
	})
	rig.WantRefused(t, tenant.api.Do(http.MethodGet, platform.path("sidecarsets/agent/pods"), nil),
		http.StatusForbidden)
	rig.WantRefused(t, tenant.api.Do(http.MethodGet, tenant.path("sidecarsets/agent/spec"), nil), http.StatusNotFound)
	rig.WantRefused(t, outsider.api.Do(http.MethodGet, outsider.path("sidecarsets/agent"), nil), http.StatusNotFound)
	auditor := shared.As(first.Token("auditor", first.namespace+"=viewer", system+"=viewer"))
	for _, reply := range []rig.Reply{
		tenant.api.Do(http.MethodGet, tenant.path("sidecarsets/agent/pods"), nil),
		tenant.api.GraphQL(`{sidecarSets {nodes {pods {nodes {namespace}}}}}`, nil),
		auditor.Do(http.MethodGet, platform.path("sidecarsets/agent/pods"), nil),
		auditor.Do(http.MethodGet, r.Path+"/pods", nil),
	} {
		if text := reply.String(); strings.Count(text, first.namespace) < 3 || strings.Contains(text, other) {
			t.Errorf("a tenant sees %s", text)
		}
	}
	r.Do("resume")
	r.Await(store.PhaseSucceeded, "Completed")
	tenants[2].await(slowV2, 4)

	// The tenant's own set of the same name has injected no pod.
	tenant.try("containers: [{name: own, image: own:v1}]").WantPut(t)
	var share store.SidecarSet
	tenant.api.Do(http.MethodGet, tenant.path("sidecarsets/agent?platformWide=true"), nil).Decode(t, &share)
	if share.Namespace != system || share.Scope != first.namespace {
		t.Errorf("the tenant's share is %+v", share)
	}
	own := tenant.list("sidecarsets/agent/pods?reason=NotInjected")
	shares := tenant.list("sidecarsets/agent/pods?platformWide=true&injected=true")
	others := tenant.list("sidecarsets/agent/pods?reason=NeedsRecreate")
	if len(own) != 3 || len(shares) != 3 || len(others) != 0 {
		t.Errorf("the own set has %+v and %+v, and the platform's %+v", own, others, shares)
	}
	mixed := tenant.api.Do(http.MethodGet, tenant.path("sidecarsets/agent/pods?reason=Waiting&state=Normal"), nil)
	if !strings.Contains(mixed.String(), "reason: give it without") {
		t.Errorf("a reason with a state gets %s", mixed)
	}
	rig.WantRefused(t, outsider.api.Do(http.MethodGet, outsider.path("sidecarsets/agent?platformWide=true"), nil),
		http.StatusNotFound)
}

func TestAbortPatchesABrokenSidecarBack(t *testing.T) {
	t.Parallel()
	images := map[string]string{"agent:v2-pull-error": "ImagePullBackOff in web-", "agent:v2-swap-after-1h": ""}
	for image, seen := range images {
		t.Run(image, func(t *testing.T) {
			s := newSite(t)
			s.put(plain("agent:v1"))
			s.deployment(4)
			s.inPlace(1)
			r := s.roll(image, `[{replicas: 2}]`)
			r.Until("the first pod", func(view *store.Rollout) bool {
				return view.UpdatedReplicas == 1 && strings.Contains(view.Message, seen)
			})
			r.Do("abort")
			r.Await(store.PhaseRolledBack, "Aborted")
			rig.Must(t, s.has("agent:v1", 4)())
			touched := 0
			for _, pod := range s.pods() {
				if pod.Annotations["tidegate.dev/restarts"] != "" {
					touched++
				}
			}
			if touched != 1 {
				t.Errorf("%d pods were changed", touched)
			}
		})
	}
}

func TestASidecarThatCrashesDuringTheBakeRollsBack(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	s.deployment(4)
	r := s.roll("agent:v2-crash-after-5s", `[{replicas: 1, bakeSeconds: 600}]`, "onFailure: Rollback")
	view := r.Await(store.PhaseRolledBack, "PodsUnhealthy")
	rig.WantWords(t, view.Message, "CrashLoopBackOff in web-")
	s.await("agent:v1", 4)
}

func TestABatchCompletesWhenAnUpdatingPodIsDeleted(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t)
			s.put(plain("agent:v1"))
			if set := rig.StatefulSet(s.namespace, "db", "db:v1", 4); kind == "StatefulSet" {
				set.Spec.Template.Labels["agent"] = "on"
				s.CreateReady(t, set)
			} else {
				s.deployment(4)
			}
			const image = "agent:v2-slow-start-3s"
			r := s.roll(image, `[{replicas: 2, pause: true}]`)
			rig.Eventually(t, "an Updating pod to delete", func() error {
				if updating := s.list("sidecarsets/agent/pods?state=Updating"); len(updating) > 0 {
					return s.Kube.Delete(t.Context(), s.pod(updating[0].Pod))
				}
				return fmt.Errorf("the rollout is %s", r.Get().Phase)
			})
			r.AwaitGate(0)
			s.holdsAt(image, 2)
			s.await("agent:v1", 2)
		})
	}
}

func TestTheApprovedShareSurvivesARestartAndScaling(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	web := s.deployment(10)
	r := s.roll("agent:v2", `[{replicas: 10%, pause: true}]`)
	r.AwaitGate(0)
	rig.Follow(t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		updated := 0
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil && agentOf(pod).image == "agent:v2" {
				updated++
			}
		}
		if updated > 2 {
			return fmt.Errorf("%d of %d pods had the new sidecar", updated, len(pods))
		}
		return nil
	})
	_, err := s.Kubectl("rollout", "restart", "deployment/web", "--namespace", s.namespace)
	rig.Must(t, err)
	s.Scale(t, web, 20)
	_, err = s.Kubectl("rollout", "status", "deployment/web", "--namespace", s.namespace, "--timeout=90s")
	rig.Must(t, err)
	s.await("agent:v1", 18)
	s.holdsAt("agent:v2", 2)
	r.AwaitGate(0)
}

func TestPauseAndReleaseStopASidecarRollout(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), "updateStrategy: {maxUnavailable: 1}")
	s.deployment(6)
	const image = "agent:v2-slow-start-4s"
	r := s.roll(image, `[]`)
	r.Until("the first pod", func(view *store.Rollout) bool { return view.UpdatedReplicas > 0 })
	r.Do("pause")
	rig.Consistently(t, "the pause", 10*time.Second, func() error {
		if n := normalOn("agent:v1", s.pods()); n < 4 {
			return fmt.Errorf("only %d pods are left on v1", n)
		}
		return nil
	})
	rig.WantWords(t, s.release(), "agent=agent:v1", "of its 6 pods", "Released")
	r.Await(store.PhaseFailed, "TargetChanged")
	s.await("agent:v1", 6)
}
