package sidecar

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	security "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// The default checks are valid, which is all that NewEvaluator can object to.
var podSecurity, _ = policy.NewEvaluator(policy.DefaultChecks(), nil)

// securityClash says what the namespace's Pod Security level would refuse in the pod with its sidecars.
func securityClash(pod *corev1.Pod, template *v1alpha1.SidecarTemplate, namespaceLabels map[string]string) string {
	open := security.LevelVersion{Level: security.LevelPrivileged, Version: security.LatestVersion()}
	levels, _ := security.PolicyToEvaluate(namespaceLabels, security.Policy{Enforce: open, Audit: open, Warn: open})
	refusal := func(spec *corev1.PodSpec) policy.AggregateCheckResult {
		return policy.AggregateCheckResults(podSecurity.EvaluatePod(levels.Enforce, &pod.ObjectMeta, spec))
	}
	// A pod that fails by itself is exempt, or refused anyway.
	if levels.Enforce.Level == security.LevelPrivileged || !refusal(&pod.Spec).Allowed {
		return ""
	}
	injected := pod.Spec.DeepCopy()
	AddTo(injected, template, pod.Spec.Containers)
	if result := refusal(injected); !result.Allowed {
		return fmt.Sprintf(
			"the namespace's Pod Security level, %s, forbids them: %s",
			levels.Enforce.Level,
			result.ForbiddenReason(),
		)
	}
	return ""
}

// kindClash finds the kinds of pod that put limits on every container in them.
func kindClash(pod *corev1.PodSpec, sidecar *corev1.Container) string {
	switch {
	case pod.Resources != nil && len(sidecar.Resources.Requests)+len(sidecar.Resources.Limits) > 0:
		return "the pod has pod-level resources, which leave no room for those of " + sidecar.Name
	case pod.OS != nil && sidecar.SecurityContext != nil && (pod.OS.Name == corev1.Windows) != (sidecar.SecurityContext.WindowsOptions != nil):
		return fmt.Sprintf("the securityContext of %s is not for a %s pod", sidecar.Name, pod.OS.Name)
	}
	return ""
}

// findClash finds what would overwrite something of the user's, or make kube-apiserver refuse the pod.
func findClash(pod *corev1.Pod, template *v1alpha1.SidecarTemplate) string {
	for _, sidecar := range slices.Concat(template.InitContainers, template.Containers) {
		if containerOf(pod, sidecar.Name) != nil {
			return fmt.Sprintf("the pod already has a container named %s", sidecar.Name)
		}
		if clash := kindClash(&pod.Spec, &sidecar.Container); clash != "" {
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
		if slices.ContainsFunc(pod.Spec.Volumes, func(own corev1.Volume) bool {
			return own.Name == volume.Name && !equality.Semantic.DeepDerivative(volume, own)
		}) {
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
	for _, container := range pod.Containers {
		if wanted.HostPort != 0 &&
			slices.ContainsFunc(container.Ports, func(own corev1.ContainerPort) bool { return onHost(own) == wanted }) {
			return fmt.Sprintf("the pod already uses host port %d", wanted.HostPort)
		}
	}
	return ""
}
