// Package admitted tells what a cluster's admission would make of a new pod, by creating one in a dry run.
//
// Many webhooks act only when a pod is created: they rewrite images to a mirror, inject a proxy or add a
// readiness gate. Changing a pod in place goes round them, so whoever does that asks here first.
package admitted

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// dryRunTimeout keeps a webhook that hangs from holding a controller's worker.
const dryRunTimeout = 15 * time.Second

// dryRun returns the pod as kube-apiserver would store it. A dry run uses up no quota, but a full quota
// refuses it as it would a real pod.
func dryRun(ctx context.Context, kube client.Client, pod *corev1.Pod) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()

	result := pod.DeepCopy()
	err := kube.Create(ctx, result, client.DryRunAll)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Unsupported reports whether a dry run was refused by a webhook that declares side effects, and that would
// admit a real pod. Only the text tells that from other bad requests.
func Unsupported(err error) bool {
	return apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "does not support dry run")
}

// Images returns the images of a pod's containers and init containers, by container name.
func Images(pod *corev1.Pod) map[string]string {
	images := map[string]string{}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			images[containers[i].Name] = containers[i].Image
		}
	}
	return images
}
