package route

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
)

// keepService creates a revision's Service, or has it follow a change of the user's own.
//
// It takes no label and no annotation from that, since other controllers would act on those a second time. It has no
// owner, since the garbage collector would not wait for the route to let go of it.
func (s *Snapshot) keepService(set *appsv1.ReplicaSet) write.Write {
	stored := s.addedFor(read.RevisionLabel(set))
	if stored == nil {
		return write.Create{Object: s.newService(set)}
	}
	edited := stored.DeepCopy()
	edited.Spec.Ports = s.portsFor(&set.Spec.Template)
	edited.Spec.Selector = s.selectorFor(set)
	// A new term that no template has may be a mistake, or meant for a template that is yet to come.
	maps.DeleteFunc(edited.Spec.Selector, func(key, _ string) bool {
		_, hadTerm := stored.Spec.Selector[key]
		return !hadTerm && !s.isInTemplate(key) && key != appsv1.DefaultDeploymentUniqueLabelKey
	})
	if driver.Equal(&stored.Spec, &edited.Spec) {
		return nil
	}
	return write.Patch{Before: stored, After: edited, If: write.SameVersion}
}

func (s *Snapshot) newService(set *appsv1.ReplicaSet) *corev1.Service {
	own := s.service.Spec.DeepCopy()
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.rollout.Namespace,
			Name:      gateway.ServiceName(s.State.Service, read.RevisionLabel(set)),
			Labels:    s.labels(),
		},
		Spec: corev1.ServiceSpec{
			Selector:        s.selectorFor(set),
			Ports:           s.portsFor(&set.Spec.Template),
			SessionAffinity: own.SessionAffinity,
			IPFamilies:      own.IPFamilies,
			IPFamilyPolicy:  own.IPFamilyPolicy,
		},
	}
	if own.ClusterIP == corev1.ClusterIPNone {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	return service
}

// selectorFor leaves out the terms that are only for another revision's template.
func (s *Snapshot) selectorFor(set *appsv1.ReplicaSet) map[string]string {
	selector := map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: read.RevisionLabel(set)}
	for key, value := range s.service.Spec.Selector {
		if set.Spec.Template.Labels[key] == value || !s.isInTemplate(key) {
			selector[key] = value
		}
	}
	return selector
}

// isInTemplate is false for a label that pods can only gain at run time.
func (s *Snapshot) isInTemplate(label string) bool {
	return slices.ContainsFunc(s.templates, func(template *corev1.PodTemplateSpec) bool {
		_, hasLabel := template.Labels[label]
		return hasLabel
	})
}

// portsFor returns the user's ports. Where a release moves a container's port and the Service's targetPort together,
// each revision gets its own number.
func (s *Snapshot) portsFor(template *corev1.PodTemplateSpec) []corev1.ServicePort {
	ports := s.service.Spec.DeepCopy().Ports
	for i := range ports {
		port := &ports[i]
		port.NodePort = 0
		if port.TargetPort.Type == intstr.String || findPort(template, port.TargetPort.IntVal) != nil {
			continue
		}
		for _, other := range s.templates {
			if own := counterpart(template, other, port.TargetPort.IntVal); own != 0 {
				port.TargetPort = intstr.FromInt32(own)
				break
			}
		}
	}
	return ports
}

// findPort returns the container that declares a port, or nil.
func findPort(template *corev1.PodTemplateSpec, number int32) *corev1.Container {
	hasNumber := func(port corev1.ContainerPort) bool { return port.ContainerPort == number }
	for i := range template.Spec.Containers {
		if container := &template.Spec.Containers[i]; slices.ContainsFunc(container.Ports, hasNumber) {
			return container
		}
	}
	return nil
}

// counterpart returns the number that a template has for another's port: in the container of that name, under the
// port's name. It is 0 unless there is exactly one such.
func counterpart(template, other *corev1.PodTemplateSpec, number int32) int32 {
	theirs := findPort(other, number)
	if theirs == nil {
		return 0
	}
	i := slices.IndexFunc(theirs.Ports, func(port corev1.ContainerPort) bool { return port.ContainerPort == number })
	var found []int32
	for _, container := range template.Spec.Containers {
		for _, port := range container.Ports {
			hasMoved := port.Name == theirs.Ports[i].Name && findPort(other, port.ContainerPort) == nil
			if container.Name == theirs.Name && hasMoved {
				found = append(found, port.ContainerPort)
			}
		}
	}
	if len(found) != 1 {
		return 0
	}
	return found[0]
}
