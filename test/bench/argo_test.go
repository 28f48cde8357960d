package bench

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/rig"
)

// argoName is Argo's user in the audit log, and the namespace of its workloads.
const argoName = "argo-rollouts"

// argoController is the path of the built controller of Argo Rollouts. Without it, Argo takes no turn.
var argoController = os.Getenv("ARGO_CONTROLLER")

var argoVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// argoRollouts are Argo's workloads, as many and as large as some Deployments.
type argoRollouts struct {
	like    *deployments
	batches int
	version int
}

// newArgoRollouts installs Argo's CRDs, and returns once all the pods are ready.
func newArgoRollouts(b *testing.B, like *deployments, batches int) *argoRollouts {
	a := &argoRollouts{like: like, batches: batches}
	crds, err := filepath.Glob(filepath.Join(os.Getenv("ARGO_CRDS"), "*-crd.yaml"))
	if err != nil || len(crds) == 0 {
		b.Fatalf("ARGO_CRDS must be the folder of Argo's *-crd.yaml files, and %q is not", os.Getenv("ARGO_CRDS"))
	}
	for _, crd := range crds {
		_, err := like.Kubectl("create", "--filename", crd)
		rig.Must(b, err)
	}
	_, err = like.Kubectl("wait", "--for=condition=Established", "crd", "--all")
	rig.Must(b, err)
	discoverCRDs(b, like.Rig)
	like.Create(b, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: argoName}})

	process := a.start(b)
	each(b, like.count, func(i int) error { return like.Kube.Create(b.Context(), a.object(b, i)) })
	a.awaitImage(b)
	rig.Must(b, process.Kill())
	return a
}

// start returns once the controller serves its health check. It has its defaults, but for the rate limit.
func (a *argoRollouts) start(b *testing.B) *sandbox.Process {
	box := a.like.Sandbox
	kubeconfig, err := box.KubeconfigFor(argoName)
	rig.Must(b, err)
	metricsPort, err := sandbox.FreePort()
	rig.Must(b, err)
	healthPort, err := sandbox.FreePort()
	rig.Must(b, err)
	cmd := exec.Command(argoController,
		"--kubeconfig="+kubeconfig, "--leader-elect=false", "--qps=1000", "--burst=2000",
		"--metricsPort="+strconv.Itoa(metricsPort), "--healthzPort="+strconv.Itoa(healthPort),
	)
	cmd.Env = []string{"POD_NAMESPACE=" + argoName}
	cmd.Dir = box.Dir()
	log, err := os.Create(filepath.Join(box.Dir(), "argo-rollouts.log"))
	rig.Must(b, err)
	defer func() { rig.Must(b, log.Close()) }()
	cmd.Stdout, cmd.Stderr = log, log
	process, err := sandbox.Run(cmd)
	rig.Must(b, err)
	b.Cleanup(func() { rig.Must(b, process.Kill()) })
	rig.Eventually(b, "Argo's controller", func() error {
		reply, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/healthz", healthPort))
		if err != nil {
			return err
		}
		return reply.Body.Close()
	})
	return process
}

// object returns a Rollout with the pods and the budgets of a Deployment, and a step for each batch but the last.
func (a *argoRollouts) object(b *testing.B, i int) *unstructured.Unstructured {
	deployment := a.like.object(i)
	deployment.Spec.Template.Spec.Containers[0].Image = imageOf(a.version)
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&deployment.Spec)
	rig.Must(b, err)
	var steps []any
	for batch := 1; batch < a.batches; batch++ {
		steps = append(steps, map[string]any{"setWeight": 100 * batch / a.batches})
	}
	spec["strategy"] = map[string]any{
		"canary": map[string]any{"maxSurge": a.like.surge, "maxUnavailable": 0, "steps": steps},
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(argoVersion.WithKind("Rollout"))
	object.SetNamespace(argoName)
	object.SetName(deployment.Name)
	return object
}

// release rolls them all with a new process.
func (a *argoRollouts) release(b *testing.B) figures {
	process := a.start(b)
	a.version++
	measured := turn{a.like.Rig, argoName, process, a.like.count}.measure(b, func() {
		each(b, a.like.count, func(i int) error {
			return a.like.Kube.Patch(b.Context(), a.object(b, i), imagePatch(imageOf(a.version)))
		})
		a.awaitImage(b)
	})
	rig.Must(b, process.Kill())
	deleteEmptyReplicaSets(b, a.like.Rig)
	return measured
}

func (a *argoRollouts) awaitImage(b *testing.B) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(argoVersion.WithKind("RolloutList"))
	watchUntil(b, a.like.Rig, list, a.like.count, a.isComplete, client.InNamespace(argoName))
}

func (a *argoRollouts) isComplete(seen *unstructured.Unstructured) bool {
	containers, _, _ := unstructured.NestedSlice(seen.Object, "spec", "template", "spec", "containers")
	status, _ := seen.Object["status"].(map[string]any)
	size := int64(a.like.pods)
	return containers[0].(map[string]any)["image"] == imageOf(a.version) &&
		status["observedGeneration"] == strconv.FormatInt(seen.GetGeneration(), 10) && status["phase"] == "Healthy" &&
		status["replicas"] == size && status["updatedReplicas"] == size && status["availableReplicas"] == size
}
