package injection

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// podSecurity applies the Pod Security Standards. NewEvaluator fails only for invalid checks.
var podSecurity, _ = policy.NewEvaluator(policy.DefaultChecks(), nil)

// Clash says why the template's sidecars cannot be added to a new pod. It is empty if they can.
func Clash(pod *corev1.Pod, template *v1alpha1.SidecarTemplate, namespaceLabels map[string]string) string {
	return cmp.Or(specClash(pod, template), securityClash(pod, template, namespaceLabels))
}

// securityClash says what the namespace's Pod Security level would refuse in the pod with its sidecars.
func securityClash(pod *corev1.Pod, template *v1alpha1.SidecarTemplate, namespaceLabels map[string]string) string {
	open := security.LevelVersion{Level: security.LevelPrivileged, Version: security.LatestVersion()}
	levels, _ := security.PolicyToEvaluate(namespaceLabels, security.Policy{Enforce: open, Audit: open, Warn: open})
	evaluate := func(spec *corev1.PodSpec) policy.AggregateCheckResult {
		return policy.AggregateCheckResults(podSecurity.EvaluatePod(levels.Enforce, &pod.ObjectMeta, spec))
	}
	// A pod that fails by itself is exempt, or refused anyway.
	if levels.Enforce.Level == security.LevelPrivileged || !evaluate(&pod.Spec).Allowed {
		return ""
	}
	injected := pod.Spec.DeepCopy()
	AddTo(injected, template, pod.Spec.Containers)
	if result := evaluate(injected); !result.Allowed {
		level := levels.Enforce.Level
		return fmt.Sprintf("the namespace's Pod Security level, %s, forbids them: %s", level, result.ForbiddenReason())
	}
	return ""
}

// podWideClash finds the settings of a pod that put limits on every container in it.
func podWideClash(pod *corev1.PodSpec, sidecar *corev1.Container) string {
	if pod.Resources != nil && len(sidecar.Resources.Requests)+len(sidecar.Resources.Limits) > 0 {
		return "the pod has pod-level resources, which leave no room for those of " + sidecar.Name
	}
	if pod.OS == nil || sidecar.SecurityContext == nil {
		return ""
	}
	podIsForWindows := pod.OS.Name == corev1.Windows
	sidecarIsForWindows := sidecar.SecurityContext.WindowsOptions != nil
	if podIsForWindows != sidecarIsForWindows {
		return fmt.Sprintf("the securityContext of %s is not for a %s pod", sidecar.Name, pod.OS.Name)
	}
	return ""
}

// specClash finds what would overwrite something of the user's, or make kube-apiserver refuse the pod.
func specClash(pod *corev1.Pod, template *v1alpha1.SidecarTemplate) string {
	for _, sidecar := range slices.Concat(template.InitContainers, template.Containers) {
		if podinfo.Container(pod, sidecar.Name) != nil {
			return fmt.Sprintf("the pod already has a container named %s", sidecar.Name)
		}
		if clash := podWideClash(&pod.Spec, &sidecar.Container); clash != "" {
			return clash
		}
		for _, port := range sidecar.Ports {
			if clash := portClash(&pod.Spec, port); clash != "" {
				return clash
			}
		}
	}
	for _, volume := range template.Volumes {
		// The pod's volume has its defaults, and the set's has not.
		if volume.VolumeSource == (corev1.VolumeSource{}) {
			volume.EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
		conflicts := func(own corev1.Volume) bool {
			return own.Name == volume.Name && !equality.Semantic.DeepDerivative(volume, own)
		}
		if slices.ContainsFunc(pod.Spec.Volumes, conflicts) {
			return fmt.Sprintf("the pod already has a different volume named %s", volume.Name)
		}
	}
	return ""
}

func portClash(pod *corev1.PodSpec, port corev1.ContainerPort) string {
	onHost := func(p corev1.ContainerPort) corev1.ContainerPort {
		if pod.HostNetwork {
			p.HostPort = cmp.Or(p.HostPort, p.ContainerPort)
		}
		return corev1.ContainerPort{
			HostIP:   p.HostIP,
			HostPort: p.HostPort,
			Protocol: cmp.Or(p.Protocol, corev1.ProtocolTCP),
		}
	}
	wanted := onHost(port)
	if pod.HostNetwork && wanted.HostPort != port.ContainerPort {
		return fmt.Sprintf("the pod uses the host's network, where port %d cannot be mapped", port.ContainerPort)
	}
	conflicts := func(own corev1.ContainerPort) bool { return wanted.HostPort != 0 && onHost(own) == wanted }
	for _, container := range pod.Containers {
		if slices.ContainsFunc(container.Ports, conflicts) {
			return fmt.Sprintf("the pod already uses host port %d", wanted.HostPort)
		}
	}
	return ""
}
