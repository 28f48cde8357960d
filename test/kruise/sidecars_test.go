//go:build kruise && linux

package kruise

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

// applySidecarSet gives the pods with the label app=web these containers. The set has the namespace's name.
func (s *site) applySidecarSet(containers string) {
	s.t.Helper()
	s.applySidecarSetFor(`{matchLabels: {app: web}}`, containers)
}

func (s *site) applySidecarSetFor(selector, containers string) {
	s.t.Helper()
	manifest := fmt.Sprintf("---\n{apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet, metadata: {name: %s}, "+
		"spec: {namespace: %[1]s, selector: %s, containers: [%s]}}", s.namespace, selector, containers)
	_, err := s.KubectlStdin(manifest, "apply", "-f", "-")
	rig.Must(s.t, err)
	// The webhook injects from the cache that the controller reads.
	set := &unstructured.Unstructured{}
	set.SetAPIVersion(openkruise.Group + "/v1alpha1")
	set.SetName(s.namespace)
	set.SetKind("SidecarSet")
	rig.Eventually(s.t, "OpenKruise to see its set", func() error {
		rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKeyFromObject(set), set))
		if seen := number(set, "status", "observedGeneration"); seen != set.GetGeneration() {
			return fmt.Errorf("it has seen generation %d of %d", seen, set.GetGeneration())
		}
		return nil
	})
}

// sidecars words each item of a list, in order.
func (s *site) sidecars(route string) (lines []string) {
	s.t.Helper()
	var page store.Page[store.PodSidecar]
	reply := s.api.Do(http.MethodGet, s.path+route, nil)
	reply.Want(s.t, http.StatusOK)
	reply.Decode(s.t, &page)
	for _, item := range page.Items {
		line := fmt.Sprint(item.State, " ", slices.Sorted(maps.Values(item.Images)))
		if item.Manager != store.ManagerOpenKruise || item.SidecarSet != s.namespace {
			s.t.Fatalf("%s lists %+v", route, item)
		}
		if item.UpToDate {
			line += " up to date"
		}
		if item.Reason != "" {
			line += " " + item.Reason
		}
		if !item.Healthy {
			line += " unhealthy"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func (s *site) showsSidecars(wanted ...string) func() error {
	return func() error {
		if got := s.sidecars("sidecarsets/" + s.namespace + "/pods?manager=OpenKruise"); !slices.Equal(got, wanted) {
			return fmt.Errorf("got %q, want %q", got, wanted)
		}
		return nil
	}
}

func (s *site) awaitSidecars(wanted ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "the view of the sidecars", s.showsSidecars(wanted...))
}

func (s *site) withSidecars(size int32, containers string) {
	s.t.Helper()
	s.applySidecarSet(containers)
	s.CreateReady(s.t, rig.Deployment(s.namespace, "web", "web:v1", size))
}

func TestTheViewFollowsAnUpgradeOfSidecars(t *testing.T) {
	s := newSite(t)
	s.withSidecars(2, `{name: agent, image: "agent:v1"}`)
	before := s.pods()
	s.awaitSidecars("Normal [agent:v1] up to date", "Normal [agent:v1] up to date")

	// OpenKruise upgrades one pod at a time, so the second waits for as long as the first is not ready.
	s.applySidecarSet(`{name: agent, image: "agent:v2-never-ready"}`)
	stuck := []string{"Normal [agent:v1] Waiting", "Updating [agent:v2-never-ready] Restarting unhealthy"}
	s.awaitSidecars(stuck...)
	rig.Consistently(t, "one pod is updating", calm, s.showsSidecars(stuck...))

	s.applySidecarSet(`{name: agent, image: "agent:v3"}`)
	const upgraded = "Normal [agent:v3] up to date"
	s.awaitSidecars(upgraded, upgraded)
	if kept := s.pods().among(before); len(kept) != 2 {
		t.Errorf("%d pods were upgraded in place", len(kept))
	}
	if got := s.sidecars("pods/" + before[0].Name + "/sidecars"); !slices.Equal(got, []string{upgraded}) {
		t.Errorf("the pod's own list is %q", got)
	}
}

func TestASidecarIsUpdatingWhileItsOldContainerStillRuns(t *testing.T) {
	s := newSite(t)
	s.withSidecars(1, `{name: agent, image: "agent:v1"}`)
	s.applySidecarSet(`{name: agent, image: "agent:v2-swap-after-1h"}`)
	s.awaitSidecars("Updating [agent:v2-swap-after-1h] Restarting")
}

func TestASidecarThatCannotBePulledIsTakenBack(t *testing.T) {
	s := newSite(t)
	s.withSidecars(1, `{name: agent, image: "agent:v1"}`)
	s.applySidecarSet(`{name: agent, image: "agent:v2-pull-error"}`)
	s.awaitSidecars("Updating [agent:v2-pull-error] Restarting unhealthy")
	s.applySidecarSet(`{name: agent, image: "agent:v1"}`)
	s.awaitSidecars("Normal [agent:v1] up to date")
}

func TestASidecarThatOpenKruiseCannotUpgradeInPlace(t *testing.T) {
	s := newSite(t)
	s.withSidecars(1, `{name: agent, image: "agent:v1"}`)
	s.applySidecarSet(`{name: agent, image: "agent:v2", args: [--verbose]}`)
	s.awaitSidecars("Normal [agent:v1] NeedsRecreate")
	rig.Must(t, s.Kube.Delete(t.Context(), s.pods()[0]))
	s.awaitSidecars("Normal [agent:v2] up to date")
}

// A hot upgrade starts the new image in a second container, and then puts an idle image into the first.
func TestAHotUpgradeOfASidecar(t *testing.T) {
	s := newSite(t)
	const hot = `{name: mesh, image: %q, upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "idle:v1"}}`
	s.withSidecars(1, fmt.Sprintf(hot, "mesh:v1"))
	s.awaitSidecars("Normal [idle:v1 mesh:v1] up to date")

	// OpenKruise stops the first container only in a pod that is ready.
	pod := s.pods()[0]
	s.patch(pod, `{"metadata": {"annotations": {"sandbox.tidegate.dev/unready": "true"}}}`)
	s.awaitSidecars("Normal [idle:v1 mesh:v1] up to date unhealthy")
	s.applySidecarSet(fmt.Sprintf(hot, "mesh:v2"))
	s.awaitSidecars("Updating [mesh:v1 mesh:v2] Restarting unhealthy")
	rig.Eventually(t, "the second container", func() error {
		runsNew := func(status corev1.ContainerStatus) bool {
			return status.Name == "mesh-2" && status.RestartCount > 0
		}
		if statuses := s.pods()[0].Status.ContainerStatuses; !slices.ContainsFunc(statuses, runsNew) {
			return fmt.Errorf("the containers are %+v", statuses)
		}
		return nil
	})
	s.patch(pod, `{"metadata": {"annotations": {"sandbox.tidegate.dev/unready": null}}}`)
	s.awaitSidecars("Normal [idle:v1 mesh:v2] up to date")
}
