package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// AddClaimVolumes is Object's AddImpliedVolumes for a kind with volumeClaimTemplates.
func AddClaimVolumes(pod *corev1.PodSpec, claims []corev1.PersistentVolumeClaim) {
	for i := range claims {
		name := claims[i].Name
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == name })
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
}
