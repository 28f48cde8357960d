package sidecars

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// OpenKruise itself does not run here. The test writes the annotations and the image as it does.
func TestPodsThatOpenKruiseManages(t *testing.T) {
	s := newSite(t)
	hash := func(hash string) string {
		return fmt.Sprintf(`{"logs": {"hash": %q, "updateTimestamp": %q, "sidecarSetName": "logs", `+
			`"sidecarList": ["agent"]}}`, hash, time.Now().UTC().Format(time.RFC3339))
	}
	annotations := map[string]string{"current": hash("h1"), "older-form": `{"logs": "h2"}`, "garbled": `{"logs": [`}
	for name, annotation := range annotations {
		pod := s.pod(name)
		pod.Spec.Containers[0].Name, pod.Annotations = "agent", map[string]string{
			"kruise.io/sidecarset-hash": annotation,
		}
		s.Create(t, pod)
	}
	want := func(query, text string) {
		t.Helper()
		rig.Eventually(t, text, func() error {
			var got string
			for _, item := range s.list(query) {
				got += fmt.Sprintf("%s %s %s %t;", item.Pod, item.Manager, item.State, item.UpToDate)
			}
			if got != text {
				return fmt.Errorf("got %s", got)
			}
			return nil
		})
	}
	const all = "sidecarsets/logs/pods?manager=OpenKruise"
	want(all, "current OpenKruise Normal false;older-form OpenKruise Normal false;")

	for _, manifest := range []string{
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: sidecarsets.apps.kruise.io}, spec: {group: apps.kruise.io, scope: Cluster,
		  names: {kind: SidecarSet, plural: sidecarsets},
			versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
		`{apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet, ` +
			`metadata: {name: logs, annotations: {kruise.io/sidecarset-hash: h2}}}`,
	} {
		rig.Eventually(t, "OpenKruise's objects", func() error {
			_, err := s.KubectlStdin("---\n"+manifest, "apply", "-f", "-")
			return err
		})
	}
	want(all, "current OpenKruise Normal false;older-form OpenKruise Normal true;")

	pod := s.pod("current")
	rig.Eventually(t, "the pod", func() error {
		rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
		if !rig.IsReady(pod) {
			return fmt.Errorf("it is %s", pod.Status.Phase)
		}
		return nil
	})
	upgrade := func(image string) {
		state := fmt.Sprintf(`{"logs": {"lastContainerStatuses": {"agent": {"imageID": %q}}}}`,
			agentOf(pod).status.ImageID)
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"kruise.io/sidecarset-hash": %q, `+
			`"kruise.io/sidecarset-inplace-update-state": %q}}, `+
			`"spec": {"containers": [{"name": "agent", "image": %q}]}}`, hash("h2"), state, image)
		rig.Must(t, s.Kube.Patch(t.Context(), pod.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, patch)))
	}
	upgrade("agent:v2-swap-after-1h")
	want(all+"&state="+string(store.SidecarUpdating), "current OpenKruise Updating false;")
	upgrade("agent:v2")
	want("pods/current/sidecars", "current OpenKruise Normal true;")
}
