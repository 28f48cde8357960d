package sidecar

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const annotationDefaultContainer = "kubectl.kubernetes.io/default-container"

// Inject adds the set's sidecars to a new pod, all or none. If they would clash with what the pod
// has, it only notes that in an annotation, and returns the clash. It is safe to repeat.
func Inject(pod *corev1.Pod, set *Set, namespaceLabels map[string]string, now time.Time) (clash string) {
	revision, records := set.Injected(), Records(pod)
	if record, ok := records[set.Key()]; ok && record.fits(pod) {
		return ""
	}
	// A record without its containers was copied from another pod.
	annotate[Record](pod, AnnotationSidecars, set.Key(), nil)
	if clash = cmp.Or(
		findClash(pod, revision.Template),
		securityClash(pod, revision.Template, namespaceLabels),
	); clash != "" {
		annotate(pod, AnnotationSkipped, set.Key(), &clash)
		return clash
	}
	application := slices.DeleteFunc(slices.Clone(pod.Spec.Containers), func(c corev1.Container) bool {
		for _, record := range records {
			if record.fits(pod) && slices.Contains(record.SidecarList, c.Name) {
				return true
			}
		}
		return false
	})
	names := AddTo(&pod.Spec, revision.Template, application)
	if _, chosen := pod.Annotations[annotationDefaultContainer]; !chosen && len(application) > 0 &&
		pod.Spec.Containers[0].Name != application[0].Name {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationDefaultContainer, application[0].Name)
	}
	if set.drainTime() > 0 && !hasGate(pod, set.Gate()) {
		pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: set.Gate()})
	}
	annotate[string](pod, AnnotationSkipped, set.Key(), nil)
	annotate(pod, AnnotationSidecars, set.Key(), &Record{
		SidecarSetName: set.Name, Hash: revision.Hash, Shape: revision.Shape, SidecarList: names,
		Images:             revision.Images(),
		ControllerRevision: set.RevisionName(revision.Hash), UpdateTimestamp: metav1.NewTime(now), State: Normal,
	})
	return ""
}

// AsIfNew reports whether a pod has the sidecars and the gates that a new one would get, or can reach them in place.
func AsIfNew(pod *corev1.Pod, sets []*Set) bool {
	records := Records(pod)
	skipped := annotation[string](pod, AnnotationSkipped)
	expected := 0
	for _, set := range sets {
		if !set.Selects(pod) || skipped[set.Key()] != "" {
			continue
		}
		expected++
		lacksGate := set.drainTime() > 0 && !hasGate(pod, set.Gate())
		if lacksGate || records[set.Key()].Shape != set.Stable.Shape {
			return false
		}
	}
	return len(records) == expected
}

func (r *Record) fits(pod *corev1.Pod) bool {
	return len(r.SidecarList) > 0 &&
		!slices.ContainsFunc(r.SidecarList, func(name string) bool { return containerOf(pod, name) == nil })
}

// AddTo adds a template to a pod's spec, and returns the names of its containers.
func AddTo(pod *corev1.PodSpec, template *v1alpha1.SidecarTemplate, application []corev1.Container) (names []string) {
	template = template.DeepCopy()
	// A plain sidecar would keep a Job's pod from ever ending. A native one is stopped after the application.
	if pod.RestartPolicy == corev1.RestartPolicyNever || pod.RestartPolicy == corev1.RestartPolicyOnFailure {
		for _, container := range template.Containers {
			container.RestartPolicy, container.Position = new(
				corev1.ContainerRestartPolicyAlways,
			), v1alpha1.PositionAfter
			template.InitContainers = append(template.InitContainers, container)
		}
		template.Containers = nil
	}
	place := func(own []corev1.Container, sidecars []v1alpha1.SidecarContainer) []corev1.Container {
		var before, after []corev1.Container
		for i := range sidecars {
			names = append(names, sidecars[i].Name)
			if container := adapt(&sidecars[i], application); sidecars[i].Position == v1alpha1.PositionBefore {
				before = append(before, container)
			} else {
				after = append(after, container)
			}
		}
		return slices.Concat(before, own, after)
	}
	pod.InitContainers = place(pod.InitContainers, template.InitContainers)
	pod.Containers = place(pod.Containers, template.Containers)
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
	return names
}

// adapt gives a sidecar what it asks of the application. Its own mounts and variables win.
func adapt(sidecar *v1alpha1.SidecarContainer, application []corev1.Container) corev1.Container {
	container := sidecar.Container
	var copied []corev1.EnvVar
	for _, app := range application {
		for _, variable := range app.Env {
			named := func(v corev1.EnvVar) bool { return v.Name == variable.Name }
			if slices.Contains(sidecar.CopyEnv, variable.Name) && !slices.ContainsFunc(copied, named) &&
				!slices.ContainsFunc(container.Env, named) {
				copied = append(copied, variable)
			}
		}
		for _, mount := range app.VolumeMounts {
			// A subPathExpr needs the application's variables, and Bidirectional needs its privileges.
			if sidecar.ShareVolumeMounts && mount.SubPathExpr == "" && !uses(&container, mount) {
				if mount.MountPropagation != nil && *mount.MountPropagation == corev1.MountPropagationBidirectional {
					mount.MountPropagation = new(corev1.MountPropagationHostToContainer)
				}
				container.VolumeMounts = append(container.VolumeMounts, mount)
			}
		}
	}
	// Copies come first, so that the sidecar's own variables can refer to them.
	container.Env = append(copied, container.Env...)
	return container
}

func uses(container *corev1.Container, mount corev1.VolumeMount) bool {
	return slices.ContainsFunc(
		container.VolumeMounts,
		func(own corev1.VolumeMount) bool { return own.MountPath == mount.MountPath },
	) ||
		slices.ContainsFunc(
			container.VolumeDevices,
			func(own corev1.VolumeDevice) bool { return own.DevicePath == mount.MountPath || own.Name == mount.Name },
		)
}
