package rig

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What InjectProxy adds to a pod.
const (
	ProxyContainer = "mesh-proxy"
	ProxyImage     = "mesh/proxy:v1"

	ProxyGate corev1.PodConditionType = "lb.example/target-healthy"
)

// Mirrored returns the image as MirrorImages rewrites it.
func Mirrored(image string) string {
	const mirror = "mirror.example/"
	return mirror + strings.TrimPrefix(image, mirror)
}

// Pinned returns the image as PinDigests rewrites it. The tag stays, since the simulated kubelet reads its words.
func Pinned(image string) string {
	if strings.Contains(image, "@") {
		return image
	}
	return fmt.Sprintf("%s@sha256:%x", image, sha256.Sum256([]byte(image)))
}

// MirrorImages rewrites every image of a pod that is created in the namespace, and of none that is updated.
// It runs before Tidegate's webhook, and again after it.
func (r *Rig) MirrorImages(t testing.TB, namespace string) {
	t.Helper()
	r.Mutate(t, namespace, Webhook{
		Name:      "mirror",
		Resources: []string{"pods"},
		Reinvoke:  true,
		Edit:      func(pod *unstructured.Unstructured) { rewriteImages(pod, Mirrored, "spec") },
	})
}

// PinDigests adds a digest to each image without one, whenever a workload is written.
func (r *Rig) PinDigests(t testing.TB, namespace string) {
	t.Helper()
	r.Mutate(t, namespace, Webhook{
		Name:       "pin",
		Resources:  []string{"deployments", "statefulsets", "daemonsets"},
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Edit:       func(w *unstructured.Unstructured) { rewriteImages(w, Pinned, "spec", "template", "spec") },
	})
}

// InjectProxy adds ProxyContainer and ProxyGate to each pod that is created with the labels, or to all if those
// are nil. It runs before Tidegate's webhook. As a load balancer's controller does, it opens the gate once the
// pod's containers are ready, and never closes it.
func (r *Rig) InjectProxy(t testing.TB, namespace string, podSelector map[string]string) {
	t.Helper()
	r.Mutate(t, namespace, Webhook{
		Name:           "mesh",
		Resources:      []string{"pods"},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: podSelector},
		Edit:           addProxy,
	})
	Follow(t, r, namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			if !awaitsProxyGate(pod) {
				continue
			}
			// With the UID, the patch is refused by another pod that has taken the name.
			patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"status":{"conditions":[{"type":%q,"status":"True"}]}}`,
				pod.UID, ProxyGate)
			err := r.Kube.Status().Patch(t.Context(), pod, client.RawPatch(types.StrategicMergePatchType, patch))
			if err != nil && t.Context().Err() == nil {
				t.Logf("opening the gate of %s: %v", pod.Name, err)
			}
		}
		return nil
	})
}

// Restricted returns the least that a container needs under the restricted Pod Security Standard.
func Restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsNonRoot:             new(true),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

func awaitsProxyGate(pod *corev1.Pod) bool {
	isTrue := func(kind corev1.PodConditionType) bool {
		return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == kind && c.Status == corev1.ConditionTrue
		})
	}
	gated := slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: ProxyGate})
	return gated && pod.DeletionTimestamp == nil && isTrue(corev1.ContainersReady) && !isTrue(ProxyGate)
}

func addProxy(pod *unstructured.Unstructured) {
	spec := pod.Object["spec"].(map[string]any)
	containers, _ := spec["containers"].([]any)
	if slices.ContainsFunc(containers, func(c any) bool { return c.(map[string]any)["name"] == ProxyContainer }) {
		return
	}
	size := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("10m"),
		corev1.ResourceMemory: resource.MustParse("16Mi"),
	}
	proxy, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Container{
		Name:            ProxyContainer,
		Image:           ProxyImage,
		Resources:       corev1.ResourceRequirements{Requests: size, Limits: size},
		SecurityContext: Restricted(),
	})
	if err != nil {
		panic(err)
	}
	gates, _ := spec["readinessGates"].([]any)
	spec["containers"] = append(containers, proxy)
	spec["readinessGates"] = append(gates, map[string]any{"conditionType": string(ProxyGate)})
}

// rewriteImages edits the pod spec at a path of the object.
func rewriteImages(object *unstructured.Unstructured, rewrite func(string) string, podSpec ...string) {
	for _, list := range []string{"initContainers", "containers"} {
		field, _, _ := unstructured.NestedFieldNoCopy(object.Object, append(slices.Clone(podSpec), list)...)
		containers, _ := field.([]any)
		for _, item := range containers {
			container := item.(map[string]any)
			if image, _ := container["image"].(string); image != "" {
				container["image"] = rewrite(image)
			}
		}
	}
}
