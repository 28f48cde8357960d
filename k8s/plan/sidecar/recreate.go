package sidecar

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/revision"
)

// The limits of status.earlierShapes.
const (
	keptShapes = 10
	keptFields = 10
)

// KubeletMatters reports whether the version of a pod's kubelet bears on its upgrades: it has a node and
// sidecars among its init containers.
func KubeletMatters(pod *corev1.Pod) bool {
	if pod.Spec.NodeName == "" || len(pod.Spec.InitContainers) == 0 {
		return false
	}
	for _, record := range Records(pod) {
		if slices.ContainsFunc(record.SidecarList, func(name string) bool { return isInit(pod, name) }) {
			return true
		}
	}
	return false
}

// keepsNativeSidecars reports whether a kubelet leaves a native sidecar running when its image changes.
func keepsNativeSidecars(kubeletVersion string) bool {
	if kubeletVersion == "" {
		return false
	}
	parsed, err := version.ParseGeneric(kubeletVersion)
	return err == nil && parsed.LessThan(version.MajorMinor(1, 32))
}

func isInit(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name })
}

func ofJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "Job"
}

// ignoredChange returns the image that a native sidecar still runs, if the pod's spec has another since an upgrade.
// Under an old kubelet that lasts. Earlier releases of Tidegate made such changes.
func (r *Record) ignoredChange(pod *corev1.Pod, name string) (running string, ignored bool) {
	old, replacing := r.Replacing[name]
	status := statusOf(pod, name)
	if r.State != Updating || !replacing || !isInit(pod, name) || status == nil || status.State.Running == nil {
		return "", false
	}
	return old.Image, status.ContainerID == old.ContainerID && containerOf(pod, name).Image != old.Image
}

func (r *Record) hasIgnoredChange(pod *corev1.Pod) bool {
	return slices.ContainsFunc(r.SidecarList, func(name string) bool {
		_, ignored := r.ignoredChange(pod, name)
		return ignored
	})
}

// frozenSidecar names a native sidecar that the pod's kubelet would not restart for the revision, or returns "".
func (m *Member) frozenSidecar(to *Revision) string {
	if !m.oldKubelet {
		return ""
	}
	images := to.Images()
	for _, container := range m.Spec.InitContainers {
		running, ignored := m.Record.ignoredChange(m.Pod, container.Name)
		if !ignored {
			running = m.askedImage(container.Name)
		}
		if wanted, native := images[container.Name]; native && wanted != running {
			return container.Name
		}
	}
	return ""
}

// needsRecreate reports whether an injected pod gets the revision only by being recreated.
func (m *Member) needsRecreate(to *Revision) bool {
	return m.Record != nil && !m.Fits(to) && (!m.Runs(to) || m.stuck)
}

// RecreateCause says why a pod gets the revision only by being recreated. It is empty if the pod has the revision,
// or can get it in place. It names fields, and never their values.
func (s *Set) RecreateCause(m *Member, to *Revision) string {
	switch {
	case m.Record == nil:
		return "the set's sidecars were never injected"
	case !m.needsRecreate(to):
		return ""
	case ofJob(m.Pod):
		return "a Job's pod is never upgraded in place"
	case m.Record.Shape != to.Shape:
		return s.shapeCause(m.Record.Shape)
	case m.lacksGate:
		return "updateStrategy.drainSeconds needs a readiness gate, which only a new pod gets"
	}
	return fmt.Sprintf("initContainers[%s].image needs a kubelet of 1.32 or later", m.frozenSidecar(to))
}

func (s *Set) shapeCause(shape string) string {
	for _, earlier := range s.Status.EarlierShapes {
		if earlier.Shape == shape && len(earlier.Fields) > 0 {
			return strings.Join(earlier.Fields, ", ") + " cannot change in a running pod"
		}
	}
	return "more than images has changed"
}

// EarlierShapes compares the accepted template with earlier ones, which come newest first. Known is the last result
// for the same shape, and outlasts the templates that it was made from.
func EarlierShapes(accepted *Revision, earlier []*Revision, known []v1alpha1.EarlierShape) []v1alpha1.EarlierShape {
	shapes := slices.Clone(known)
	for _, old := range earlier {
		listed := slices.ContainsFunc(shapes, func(entry v1alpha1.EarlierShape) bool {
			return entry.Shape == old.Shape
		})
		if old.Shape != accepted.Shape && !listed && len(shapes) < keptShapes {
			shapes = append(shapes, v1alpha1.EarlierShape{Shape: old.Shape, Fields: differingFields(old, accepted)})
		}
	}
	return shapes
}

// differingFields returns paths such as containers[agent].env. It leaves out the images that can change in place.
func differingFields(a, b *Revision) (fields []string) {
	from, to := listsOf(shapeOf(a.Template)), listsOf(shapeOf(b.Template))
	for _, list := range keysOf(from, to) {
		if revision.Hash(from[list]) != revision.Hash(to[list]) {
			fields = append(fields, differingItems(list, from[list], to[list])...)
		}
	}
	return fields[:min(len(fields), keptFields)]
}

// item is a container, a volume or a pull secret, as JSON. Each has a name.
type item = map[string]any

func listsOf(template *v1alpha1.SidecarTemplate) (lists map[string][]item) {
	text, _ := json.Marshal(template) // Kubernetes' types always marshal.
	_ = json.Unmarshal(text, &lists)
	return lists
}

func differingItems(list string, a, b []item) (fields []string) {
	byName := func(items []item) map[string]item {
		named := map[string]item{}
		for _, one := range items {
			named[fmt.Sprint(one["name"])] = one
		}
		return named
	}
	from, to := byName(a), byName(b)
	for _, name := range keysOf(from, to) {
		path := fmt.Sprintf("%s[%s]", list, name)
		if from[name] == nil || to[name] == nil {
			fields = append(fields, path)
			continue
		}
		for _, field := range keysOf(from[name], to[name]) {
			if revision.Hash(from[name][field]) != revision.Hash(to[name][field]) {
				fields = append(fields, path+"."+field)
			}
		}
	}
	if len(fields) == 0 {
		return []string{list} // Only the order differs.
	}
	return fields
}

// keysOf returns the keys of either map, in order.
func keysOf[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
