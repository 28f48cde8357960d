// Package injection fits the containers of a sidecar template into the spec of a new pod.
package injection

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// AddTo adds a template to a pod's spec, and returns the names of its containers. Application has the containers whose
// mounts and variables a sidecar may ask for.
func AddTo(pod *corev1.PodSpec, template *v1alpha1.SidecarTemplate, application []corev1.Container) (names []string) {
	template = template.DeepCopy()
	if pod.RestartPolicy == corev1.RestartPolicyNever || pod.RestartPolicy == corev1.RestartPolicyOnFailure {
		makeNative(template)
	}
	pod.InitContainers = place(pod.InitContainers, template.InitContainers, application)
	pod.Containers = place(pod.Containers, template.Containers, application)
	for _, volume := range template.Volumes {
		if !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }) {
			pod.Volumes = append(pod.Volumes, volume)
		}
	}
	for _, secret := range template.ImagePullSecrets {
		if !slices.Contains(pod.ImagePullSecrets, secret) {
			pod.ImagePullSecrets = append(pod.ImagePullSecrets, secret)
		}
	}
	for _, sidecar := range slices.Concat(template.InitContainers, template.Containers) {
		names = append(names, sidecar.Name)
	}
	return names
}

// makeNative turns plain sidecars into native ones, which the kubelet stops after the application. A plain sidecar
// would keep a Job's pod from ever ending.
func makeNative(template *v1alpha1.SidecarTemplate) {
	for _, container := range template.Containers {
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		container.Position = v1alpha1.PositionAfter
		template.InitContainers = append(template.InitContainers, container)
	}
	template.Containers = nil
}

// place returns one of a pod's lists of containers with the sidecars around it.
func place(own []corev1.Container, sidecars []v1alpha1.SidecarContainer, app []corev1.Container) []corev1.Container {
	var before, after []corev1.Container
	for i := range sidecars {
		container := adapt(&sidecars[i], app)
		if sidecars[i].Position == v1alpha1.PositionBefore {
			before = append(before, container)
		} else {
			after = append(after, container)
		}
	}
	return slices.Concat(before, own, after)
}

// adapt gives a sidecar what it asks of the application. Its own mounts and variables win.
func adapt(sidecar *v1alpha1.SidecarContainer, application []corev1.Container) corev1.Container {
	container := sidecar.Container
	var copied []corev1.EnvVar
	for _, app := range application {
		for _, variable := range app.Env {
			sameName := func(v corev1.EnvVar) bool { return v.Name == variable.Name }
			taken := slices.ContainsFunc(copied, sameName) || slices.ContainsFunc(container.Env, sameName)
			if slices.Contains(sidecar.CopyEnv, variable.Name) && !taken {
				copied = append(copied, variable)
			}
		}
		if sidecar.ShareVolumeMounts {
			shareMounts(&container, app.VolumeMounts)
		}
	}
	// Copies come first, so that the sidecar's own variables can refer to them.
	container.Env = append(copied, container.Env...)
	return container
}

func shareMounts(sidecar *corev1.Container, mounts []corev1.VolumeMount) {
	for _, mount := range mounts {
		// A subPathExpr needs the application's variables.
		if mount.SubPathExpr != "" || conflictsWith(sidecar, mount) {
			continue
		}
		// Bidirectional needs the application's privileges.
		if mount.MountPropagation != nil && *mount.MountPropagation == corev1.MountPropagationBidirectional {
			mount.MountPropagation = new(corev1.MountPropagationHostToContainer)
		}
		sidecar.VolumeMounts = append(sidecar.VolumeMounts, mount)
	}
}

// conflictsWith reports whether a container already uses the mount's path, or has its volume as a block device.
func conflictsWith(container *corev1.Container, mount corev1.VolumeMount) bool {
	samePath := func(own corev1.VolumeMount) bool { return own.MountPath == mount.MountPath }
	sameDevice := func(own corev1.VolumeDevice) bool {
		return own.DevicePath == mount.MountPath || own.Name == mount.Name
	}
	return slices.ContainsFunc(container.VolumeMounts, samePath) ||
		slices.ContainsFunc(container.VolumeDevices, sameDevice)
}
