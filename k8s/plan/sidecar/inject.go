package sidecar

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/injection"
	"tidegate.dev/tidegate/internal/kube/podinfo"
)

const annotationDefaultContainer = "kubectl.kubernetes.io/default-container"

// Inject gives a new pod the revision that the set has for it, all of it or none. If its sidecars would clash with what
// the pod has, Inject only notes that in an annotation, and returns the clash. It is safe to repeat.
func Inject(pod *corev1.Pod, set *Set, namespaceLabels map[string]string, now time.Time) (clash string) {
	records := Records(pod)
	if record, ok := records[set.Key()]; ok && record.hasContainers(pod) {
		return ""
	}
	podinfo.DeleteEntry[Record](pod, AnnotationSidecars, set.Key())

	revision := set.Injected()
	clash = injection.Clash(pod, revision.Template, namespaceLabels)
	if clash != "" {
		podinfo.SetEntry(pod, AnnotationSkipped, set.Key(), clash)
		return clash
	}
	podinfo.DeleteEntry[string](pod, AnnotationSkipped, set.Key())

	application := applicationContainers(pod, records)
	names := injection.AddTo(&pod.Spec, revision.Template, application)
	keepDefaultContainer(pod, application)
	if set.drainTime() > 0 && !hasGate(pod, set.Gate()) {
		pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: set.Gate()})
	}
	podinfo.SetEntry(pod, AnnotationSidecars, set.Key(), Record{
		SidecarSetName:     set.Name,
		Hash:               revision.Hash,
		Shape:              revision.Shape,
		SidecarList:        names,
		Images:             revision.Images(),
		ControllerRevision: set.RevisionName(revision.Hash),
		UpdateTimestamp:    metav1.NewTime(now),
		State:              Normal,
	})
	return ""
}

// applicationContainers returns the pod's containers, less the sidecars of the given records.
func applicationContainers(pod *corev1.Pod, records map[string]Record) []corev1.Container {
	isSidecar := func(c corev1.Container) bool {
		for _, record := range records {
			if record.hasContainers(pod) && slices.Contains(record.SidecarList, c.Name) {
				return true
			}
		}
		return false
	}
	return slices.DeleteFunc(slices.Clone(pod.Spec.Containers), isSidecar)
}

// keepDefaultContainer keeps `kubectl logs` and `exec` on the application when a sidecar has been put before it.
func keepDefaultContainer(pod *corev1.Pod, application []corev1.Container) {
	_, chosen := pod.Annotations[annotationDefaultContainer]
	if !chosen && len(application) > 0 && pod.Spec.Containers[0].Name != application[0].Name {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationDefaultContainer, application[0].Name)
	}
}

// AsIfNew reports whether a pod has the sidecars and the gates that a new one would get, or can reach them in place.
func AsIfNew(pod *corev1.Pod, sets []*Set) bool {
	records := Records(pod)
	skipped := podinfo.Entries[string](pod, AnnotationSkipped)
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
