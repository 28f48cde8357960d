//go:build kruise && linux

package kruise

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestACloneSetIsReleasedWithItsGroupAndReturnsWithIt(t *testing.T) {
	r := newRolling(t, 4, inPlace)
	r.CreateReady(t, rig.Deployment(r.namespace, "worker", repository+"w1", 1))
	release := func(name, workerTag string, want v1alpha1.Phase) {
		r.apply(fmt.Sprintf(`---
{apiVersion: tidegate.dev/v1alpha1, kind: RolloutGroup, metadata: {name: %s}, spec: {onFailure: Rollback,
  members: [{name: web, target: {kind: CloneSet, name: web}, images: {app: "%[2]sv2"}},
            {name: worker, target: {kind: Deployment, name: worker}, images: {app: "%[2]s%[3]s"}}],
  batches: [{members: {web: 50%%}}, {members: {web: 100%%, worker: 100%%}, bakeSeconds: 5}]}}`,
			name, repository, workerTag))
		rig.Eventually(t, "group "+name, func() error {
			var group v1alpha1.RolloutGroup
			rig.Must(t, r.Kube.Get(t.Context(), client.ObjectKey{Namespace: r.namespace, Name: name}, &group))
			if group.Status.Phase != want {
				return fmt.Errorf("it is %s: %s", group.Status.Phase, group.Status.Message)
			}
			return nil
		})
	}

	release("broken", "w2-crash-after-3s", v1alpha1.PhaseRolledBack)
	r.wantPods(tags{"v1": 4, "w1": 1})
	r.wantHandedBack("v1")
	if n := len(r.pods().among(r.firstPods).where(hasRestarted)); n != 4 {
		t.Errorf("%d pods have been there and back in place", n)
	}

	release("mended", "w3", v1alpha1.PhaseSucceeded)
	r.wantPods(tags{"v2": 4, "w3": 1})
	r.wantHandedBack("v2")
	r.wantFirstPods(4)
}
