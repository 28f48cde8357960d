package bench

import (
	"cmp"
	"fmt"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

const perNamespace = 100

// deployments have one size, and no pod may be unavailable.
type deployments struct {
	*rig.Rig
	// namespace has them all. If it is empty, they are all those of the rig, perNamespace to a namespace.
	namespace      string
	count, version int
	pods, surge    int32
}

func namespaceOf(i int) string { return fmt.Sprint("team-", i/perNamespace) }

func (d *deployments) namespaceOf(i int) string { return cmp.Or(d.namespace, namespaceOf(i)) }

func (d *deployments) object(i int) *appsv1.Deployment {
	object := rig.Deployment(d.namespaceOf(i), fmt.Sprint("web-", i), d.image(), d.pods)
	object.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
		MaxSurge:       new(intstr.FromInt32(d.surge)),
		MaxUnavailable: new(intstr.FromInt32(0)),
	}
	return object
}

func imageOf(version int) string { return fmt.Sprint("web:v", version) }

func (d *deployments) image() string { return imageOf(d.version) }

func (d *deployments) turnOf(server *rig.Server) turn {
	return turn{Rig: d.Rig, user: "tidegate", process: server.Process(), workloads: d.count}
}

func (d *deployments) addNamespaces(b *testing.B, count int) {
	for i := 0; i < count; i += perNamespace {
		rig.Must(b, client.IgnoreAlreadyExists(d.Kube.Create(b.Context(),
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: d.namespaceOf(i)}})))
	}
}

// growTo returns once there are so many, and all are ready.
func (d *deployments) growTo(b *testing.B, count int) {
	d.addNamespaces(b, count)
	each(b, count-d.count, func(i int) error { return d.Kube.Create(b.Context(), d.object(d.count+i)) })
	d.count = count
	d.awaitImage(b)
}

func (d *deployments) awaitImage(b *testing.B) {
	watchUntil(b, d.Rig, &appsv1.DeploymentList{}, d.count, func(seen *appsv1.Deployment) bool {
		s := seen.Status
		return seen.Spec.Template.Spec.Containers[0].Image == d.image() && s.ObservedGeneration == seen.Generation &&
			s.Replicas == d.pods && s.UpdatedReplicas == d.pods && s.AvailableReplicas == d.pods
	}, client.InNamespace(d.namespace))
}

func imagePatch(image string) client.Patch {
	const format = `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`
	return client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, format, image))
}

// changeImage puts the next image into each one's template.
func (d *deployments) changeImage(b *testing.B) {
	d.version++
	each(b, d.count, func(i int) error { return d.Kube.Patch(b.Context(), d.object(i), imagePatch(d.image())) })
}

// roll starts a rollout of each through the API, and returns once all are in the phase.
func (d *deployments) roll(b *testing.B, api *rig.Client, batches string, phase v1alpha1.Phase) {
	d.startRollouts(b, api, batches)
	d.awaitPhase(b, phase)
}

func (d *deployments) startRollouts(b *testing.B, api *rig.Client, batches string) {
	d.version++
	each(b, d.count, func(i int) error {
		body := fmt.Sprintf(`{"name": "web-%d", "target": {"kind": "Deployment", "name": "web-%[1]d"}, `+
			`"images": {"app": %q}, "batches": [%s]}`, i, d.image(), batches)
		reply := api.Do(http.MethodPost, rig.RolloutsPath(d.namespaceOf(i)), body)
		if reply.Status != http.StatusCreated {
			return fmt.Errorf("starting a rollout: %s", reply)
		}
		return nil
	})
}

// awaitPhase returns once each has a rollout in the phase.
func (d *deployments) awaitPhase(b *testing.B, phase v1alpha1.Phase) {
	watchUntil(b, d.Rig, &v1alpha1.RolloutList{}, d.count, func(r *v1alpha1.Rollout) bool {
		if r.Status.Phase != phase && (r.Status.Phase.Ended() || r.Status.Failure != nil) {
			b.Fatalf("%s is %s: %s", r.Name, r.Status.Phase, r.Status.Message)
		}
		return r.Status.Phase == phase
	}, client.InNamespace(d.namespace))
}

// forget deletes the rollouts, which have ended, and the ReplicaSets that they have emptied.
func (d *deployments) forget(b *testing.B) {
	for i := 0; i < d.count; i += perNamespace {
		rig.Must(b, d.Kube.DeleteAllOf(b.Context(), &v1alpha1.Rollout{}, client.InNamespace(d.namespaceOf(i))))
	}
	deleteEmptyReplicaSets(b, d.Rig)
}
