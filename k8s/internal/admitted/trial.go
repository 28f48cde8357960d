package admitted

import (
	"encoding/json"
	"fmt"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// annotationTrialImages asks Tidegate's webhook to put images into a pod, in a dry run only.
//
// A new pod's sidecars appear midway through admission. A webhook that runs before Tidegate's, and is not
// invoked again, never sees them. So the images on trial must appear at that same point.
const annotationTrialImages = "tidegate.dev/trial-images"

func requestTrial(pod *corev1.Pod, images map[string]string) {
	text, _ := json.Marshal(images) // Strings always marshal.
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationTrialImages, string(text))
}

// TrialPatch returns the answer of Tidegate's webhook to a dry run by Sidecars, and nil for any other request.
func TrialPatch(request *admissionv1.AdmissionRequest) []jsonpatch.Operation {
	if request.DryRun == nil || !*request.DryRun {
		return nil
	}
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return nil
	}
	var images map[string]string
	if err := json.Unmarshal([]byte(pod.Annotations[annotationTrialImages]), &images); err != nil {
		return nil
	}

	// Removing the annotation tells the sender that the webhook was called.
	annotation := "/metadata/annotations/" + strings.ReplaceAll(annotationTrialImages, "/", "~1")
	patch := []jsonpatch.Operation{jsonpatch.NewOperation("remove", annotation, nil)}
	replace := func(list string, containers []corev1.Container) {
		for i := range containers {
			if image := images[containers[i].Name]; image != "" {
				patch = append(patch, jsonpatch.NewOperation("add", fmt.Sprintf("/spec/%s/%d/image", list, i), image))
			}
		}
	}
	replace("initContainers", pod.Spec.InitContainers)
	replace("containers", pod.Spec.Containers)
	return patch
}
