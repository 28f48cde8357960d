package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

const placedPods = 4

func byScript(b *testing.B, members []*rig.Rig, image string) time.Duration {
	begin := time.Now()
	for _, member := range members {
		d := rig.Deployment("script", "web", "", 0)
		apply := client.RawPatch(types.ApplyPatchType, []byte(rig.Manifest("web", image, placedPods)))
		rig.Must(b, member.Kube.Patch(b.Context(), d, apply, client.FieldOwner("script")))
		watchUntil(b, member, &appsv1.DeploymentList{}, 1, func(seen *appsv1.Deployment) bool {
			s := seen.Status
			return s.ObservedGeneration == d.Generation && s.Replicas == placedPods &&
				s.UpdatedReplicas == placedPods &&
				s.AvailableReplicas == placedPods
		}, client.InNamespace(d.Namespace))
	}
	return time.Since(begin)
}

func byPlacement(b *testing.B, hub *rig.Rig, api *rig.Client, namespace, image string) time.Duration {
	var before v1alpha1.Placement
	err := hub.Kube.Get(b.Context(), client.ObjectKey{Namespace: namespace, Name: "web"}, &before)
	rig.Must(b, client.IgnoreNotFound(err))

	begin := time.Now()
	reply := api.Do(http.MethodPut, "/api/v1/namespaces/"+namespace+"/placements/web",
		`{"manifests": [`+rig.Manifest("web", image, placedPods)+`]}`)
	reply.WantPut(b)
	watchUntil(b, hub, &v1alpha1.PlacementList{}, 1, func(p *v1alpha1.Placement) bool {
		isNew := p.Generation > before.Generation
		return isNew && p.Status.ObservedGeneration == p.Generation && p.Status.UpdatedClusters == 3
	}, client.InNamespace(namespace))
	return time.Since(begin)
}

func BenchmarkPlacement(b *testing.B) {
	hub, api := start(b)
	members, err := hub.StartMembers(3)
	rig.Must(b, err)
	namespace := hub.Namespace(b)
	for i, member := range members {
		kubeconfig, err := member.Sandbox.KubeconfigFor("tidegate")
		rig.Must(b, err)
		api.Register(b, fmt.Sprint("member-", i), kubeconfig, namespace, nil)
		member.Create(b, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "script"}})
	}
	byScript(b, members, "web:v0")
	byPlacement(b, hub, api, namespace, "web:v0")

	for _, pods := range []string{"instant", "slow-start-1s"} {
		b.Run(pods, func(b *testing.B) {
			rig.Medians(b, func(round int) figures {
				image := fmt.Sprintf("web:v%d-%s", round, pods)
				script := byScript(b, members, image).Seconds()
				placed := byPlacement(b, hub, api, namespace, image).Seconds()
				return figures{"script-seconds": script, "seconds": placed, "x-script": placed / script}
			})
		})
	}
	b.Run("idle", func(b *testing.B) {
		rig.Medians(b, func(int) figures {
			begin := time.Now()
			time.Sleep(20 * time.Second)
			writes := writesSince(hub, begin)
			for _, member := range members {
				writes += writesSince(member, begin)
			}
			return figures{"writes": writes}
		})
	})
}
