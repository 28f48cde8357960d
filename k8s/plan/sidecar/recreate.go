package sidecar

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"tidegate.dev/tidegate/internal/kube/podinfo"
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

// ignoredChange returns the image that a native sidecar still runs, if an upgrade has put another into the pod's spec.
// An old kubelet never acts on such a change. Earlier releases of Tidegate made them all the same.
func (r *Record) ignoredChange(pod *corev1.Pod, name string) (running string, ignored bool) {
	old, replacing := r.Replacing[name]
	status := podinfo.Status(pod, name)
	if r.State != Updating || !replacing || !isInit(pod, name) || status == nil || status.State.Running == nil {
		return "", false
	}
	return old.Image, status.ContainerID == old.ContainerID && podinfo.Container(pod, name).Image != old.Image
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

// shapeCause names the fields in which an earlier shape differs from the accepted one, if the status still has them.
func (s *Set) shapeCause(shape string) string {
	for _, earlier := range s.Status.EarlierShapes {
		if earlier.Shape == shape && len(earlier.Fields) > 0 {
			return strings.Join(earlier.Fields, ", ") + " cannot change in a running pod"
		}
	}
	return "more than images has changed"
}
