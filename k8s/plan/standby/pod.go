// Package standby decides what becomes of each standby pod of a workload, from its creation to its promotion.
//
// A standby pod lacks the labels that its workload, Services and budgets select on. A promotion
// gives it those labels and hands it to an owner of the workload's pods, such as a ReplicaSet. That then has a pod too
// many, and deletes one that is not ready: its own cold one.
package standby

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/revision"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// The annotations of a standby pod and of a promoted one.
const (
	AnnotationRecord = "tidegate.dev/standby"
	// AnnotationPromoted is the owner's UID and the promotion's number, so that a crash loses no count.
	AnnotationPromoted = "tidegate.dev/promoted"

	annotationSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// randomSuffix is how many characters kube-apiserver adds to make a pod's name.
const randomSuffix = 5

// Record is what a standby pod says of itself.
type Record struct {
	// Target and Kind name its workload. Kind is empty for a Deployment.
	Target string              `json:"target"`
	Kind   v1alpha1.TargetKind `json:"kind,omitempty"`
	// Hash and Shape are those of its template.
	Hash  string `json:"hash"`
	Shape string `json:"shape"`
	// Admission is a hash of the parts that admission was adding to pods when this one was created.
	Admission string `json:"admission,omitempty"`
	// Update follows the last change of images in place.
	Update *sidecar.Record `json:"update,omitempty"`
}

// RecordOf returns the zero Record for a pod that does not stand by.
func RecordOf(pod *corev1.Pod) (record Record) {
	if _, standing := pod.Labels[v1alpha1.LabelStandbyPool]; standing {
		_ = json.Unmarshal([]byte(pod.Annotations[AnnotationRecord]), &record)
	}
	return record
}

// template is a pod template with its hashes. Shape leaves out the images of containers, and of init containers
// that have any restartPolicy. Pods store both hashes, so what they cover can never change.
type template struct {
	*corev1.PodTemplateSpec
	hash, shape string
	// images holds those that shape leaves out, by container name.
	images map[string]string
	// runOnce names the init containers in images that are no sidecars. They never run again in the same pod,
	// so a new image takes a new pod.
	runOnce sets.Set[string]
}

func newTemplate(from *corev1.PodTemplateSpec) *template {
	t := &template{PodTemplateSpec: from.DeepCopy(), images: map[string]string{}, runOnce: sets.New[string]()}
	delete(t.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	shape := t.DeepCopy()
	takeImage := func(container *corev1.Container) {
		t.images[container.Name] = container.Image
		container.Image = ""
	}
	for i := range shape.Spec.Containers {
		takeImage(&shape.Spec.Containers[i])
	}
	for i := range shape.Spec.InitContainers {
		container := &shape.Spec.InitContainers[i]
		if container.RestartPolicy == nil {
			continue
		}
		takeImage(container)
		if *container.RestartPolicy != corev1.ContainerRestartPolicyAlways {
			t.runOnce.Insert(container.Name)
		}
	}
	t.hash = revision.Hash(t.PodTemplateSpec)
	t.shape = revision.Hash(shape)
	return t
}

func (g *Group) newPod() *corev1.Pod {
	w := g.workload
	from := g.template.DeepCopy()
	pod := &corev1.Pod{Spec: from.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace:       w.Namespace,
		GenerateName:    w.Target.Name + "-standby-",
		OwnerReferences: []metav1.OwnerReference{g.Owner},
		Labels:          maps.Clone(g.labels),
		Annotations:     from.Annotations,
	}}
	if !w.DefersFinalizers {
		pod.Finalizers = from.Finalizers
	}
	w.addGates(pod)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationSafeToEvict, "true")
	record := w.newRecord()
	record.Hash = g.template.hash
	record.Shape = g.template.shape
	record.Admission = g.admission.fingerprint()
	podinfo.SetJSON(pod, AnnotationRecord, record)
	g.withholdLabels(pod)
	return pod
}

// withholdLabels takes the withheld labels off a pod, and notes in an annotation which it lacks. It never gives one
// back, because a Service that is deleted and made again must find none to select on.
func (g *Group) withholdLabels(pod *corev1.Pod) {
	maps.DeleteFunc(pod.Labels, func(key, _ string) bool { return g.withheld.Has(key) })
	withheld := maps.Clone(g.template.Labels)
	maps.DeleteFunc(withheld, func(key, _ string) bool { return labels.Set(pod.Labels).Has(key) })
	podinfo.SetJSON(pod, v1alpha1.AnnotationWithheldLabels, withheld)
}

// refreshed returns the pod with the group's labels and images, or nil if it has them.
func (g *Group) refreshed(m *member, now time.Time) *corev1.Pod {
	pod := m.DeepCopy()
	record := m.record
	g.withholdLabels(pod)
	images := g.newImages()
	changesImages := record.Hash != g.template.hash && images != nil
	if !changesImages && maps.Equal(pod.Labels, m.Labels) {
		return nil
	}
	if changesImages {
		var update sidecar.Record
		if record.Update != nil {
			update = *record.Update
		}
		update.Replace(pod, images, now)
		record.Hash = g.template.hash
		record.Update = &update
		podinfo.SetJSON(pod, AnnotationRecord, record)
	}
	return pod
}

// promoted returns the pod as one of the set's. Labels and owner change in one write, so that the pod never
// belongs to both or to neither.
func (g *Group) promoted(m *member, set *PodSet, number int32) *corev1.Pod {
	pod := m.DeepCopy()
	for _, key := range g.admission.DropLabels {
		delete(pod.Labels, key)
	}
	pod.Labels = labels.Merge(pod.Labels, g.admission.SetLabels)
	pod.Labels = labels.Merge(pod.Labels, set.Template.Labels)
	maps.Copy(pod.Labels, set.Labels)
	if key := g.workload.InstanceLabel; key != "" {
		pod.Labels[key] = pod.Name[max(0, len(pod.Name)-randomSuffix):]
	}
	delete(pod.Labels, v1alpha1.LabelStandbyPool)
	for _, name := range []string{AnnotationRecord, v1alpha1.AnnotationWithheldLabels, annotationSafeToEvict} {
		delete(pod.Annotations, name)
	}
	if own, ok := g.template.Annotations[annotationSafeToEvict]; ok {
		pod.Annotations[annotationSafeToEvict] = own
	}
	pod.Annotations[AnnotationPromoted] = fmt.Sprint(g.Owner.UID, " ", number)
	pod.OwnerReferences = []metav1.OwnerReference{set.Owner}
	for _, finalizer := range g.template.Finalizers {
		if g.workload.DefersFinalizers && !slices.Contains(pod.Finalizers, finalizer) {
			pod.Finalizers = append(pod.Finalizers, finalizer)
		}
	}
	return pod
}

// isWarm reports whether a pod has started, and is in order. It passes over a readiness gate, such as a load
// balancer's, which opens only for a pod that serves. ContainersReady alone would not do: on a lost node it stays true.
func isWarm(pod *corev1.Pod) bool {
	return containersReady(pod) && podinfo.IsReadyButForGates(pod) && !podinfo.IsTrue(pod, corev1.DisruptionTarget)
}

func containersReady(pod *corev1.Pod) bool { return podinfo.IsTrue(pod, corev1.ContainersReady) }

// isCold reports whether a pod of the target has yet to get ready for the first time.
func isCold(pod *corev1.Pod) bool {
	if _, promoted := pod.Annotations[AnnotationPromoted]; promoted || containersReady(pod) {
		return false
	}
	// A pod that has been unready since its start was never ready. Both times are rounded to the second.
	unreadySince := podinfo.Condition(pod, corev1.ContainersReady).LastTransitionTime
	return pod.Status.StartTime == nil || !unreadySince.After(pod.Status.StartTime.Add(time.Second))
}
