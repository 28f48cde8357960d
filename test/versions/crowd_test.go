package versions

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	noLatest = "the tag latest is not allowed here"
	// defaultMemory is the limit that the LimitRange gives to a container without one.
	defaultMemory = "512Mi"
)

// crowd gives a namespace what those of a production cluster have: restricted Pod Security, a quota that
// demands limits, a LimitRange that supplies them, three mutating webhooks and a policy against the tag latest.
func crowd(t *testing.T, r *rig.Rig, namespace string) {
	t.Helper()
	const restricted = `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`
	labelled := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	rig.Must(t, r.Kube.Patch(t.Context(), labelled, client.RawPatch(types.MergePatchType, []byte(restricted))))

	r.Create(t, &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "defaults"},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
			Type:           corev1.LimitTypeContainer,
			Default:        corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(defaultMemory)},
			DefaultRequest: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m")},
		}}},
	})
	quota := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "team"},
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{
			corev1.ResourcePods:         resource.MustParse("16"),
			corev1.ResourceRequestsCPU:  resource.MustParse("4"),
			corev1.ResourceLimitsMemory: resource.MustParse("16Gi"),
		}},
	}
	r.Create(t, quota)

	r.InjectProxy(t, namespace, nil)
	r.MirrorImages(t, namespace)
	r.PinDigests(t, namespace)
	r.Deny(t, namespace, "apps", "deployments",
		"object != null && object.spec.template.spec.containers.exists(c, c.image.contains(':latest'))", noLatest)

	// kube-apiserver refuses every pod until the quota has a status.
	rig.Eventually(t, "the quota", func() error {
		rig.Must(t, r.Kube.Get(t.Context(), client.ObjectKeyFromObject(quota), quota))
		if len(quota.Status.Used) != len(quota.Spec.Hard) {
			return errors.New("its use is not known yet")
		}
		return nil
	})
}

// admitted returns the image that a pod has if its workload was written with the given one.
func admitted(image string) string { return rig.Mirrored(rig.Pinned(image)) }

// checkAdmitted returns an error unless a pod has all that the crowded namespace adds to a new one.
func checkAdmitted(pod *corev1.Pod) error {
	if containerOf(pod, rig.ProxyContainer).Image == "" || len(pod.Spec.ReadinessGates) == 0 {
		return fmt.Errorf("%s lacks the proxy or its readiness gate", pod.Name)
	}
	for _, container := range pod.Spec.Containers {
		if container.Image != rig.Mirrored(container.Image) {
			return fmt.Errorf("%s runs %s, which bypasses the mirror", pod.Name, container.Image)
		}
		if container.Resources.Limits.Memory().IsZero() {
			return fmt.Errorf("the container %s of %s has no memory limit", container.Name, pod.Name)
		}
	}
	return nil
}

// containerOf returns the zero value if the pod has no container of that name.
func containerOf(pod *corev1.Pod, name string) corev1.Container {
	for _, container := range pod.Spec.Containers {
		if container.Name == name {
			return container
		}
	}
	return corev1.Container{}
}
