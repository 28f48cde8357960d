package sidecar

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// The annotations of a pod. Each maps a set's key: to its Record, and to why it was left out.
const (
	AnnotationSidecars = "tidegate.dev/sidecars"
	AnnotationSkipped  = "tidegate.dev/sidecars-skipped"
)

// settleTime is how long a container must be left running where its status cannot show that it is the right one.
const settleTime = 10 * time.Second

// State says whether a pod's sidecars are being replaced.
type State string

// The states.
const (
	Normal   State = "Normal"
	Updating State = "Updating"
)

// Record is what a pod says of one set's sidecars.
type Record struct {
	SidecarSetName     string      `json:"sidecarSetName"`
	Hash               string      `json:"hash"`
	SidecarList        []string    `json:"sidecarList"`
	ControllerRevision string      `json:"controllerRevision"`
	UpdateTimestamp    metav1.Time `json:"updateTimestamp"`
	State              State       `json:"state"`

	Shape string `json:"shape"`
	// Images are those of the revision that can change in place, before any other webhook rewrote them.
	Images map[string]string `json:"images,omitempty"`
	// Replacing holds the containers that an upgrade waits for, by name.
	Replacing map[string]Replaced `json:"replacing,omitempty"`
	// WasUnready is true if the pod was not ready before the upgrade, which is then not to blame for it.
	WasUnready bool `json:"wasUnready,omitempty"`
	// Restarts is the pod's Crashes when the upgrade ended.
	Restarts int32 `json:"restarts,omitempty"`
}

// Replaced is a container as it was when its image was changed.
type Replaced struct {
	ContainerID string `json:"containerID,omitempty"`
	Image       string `json:"image"`
	// Abandoned lists the images that were set since, and changed again before they were seen to run.
	Abandoned []string `json:"abandoned,omitempty"`
}

// parsed remembers annotations by their text. Each look at a set reads all its pods, and few have changed.
var parsed = lru.New(1 << 15)

// Records reads a pod's records, which must not be changed. An annotation that is not ours counts as none.
func Records(pod *corev1.Pod) map[string]Record {
	text := pod.Annotations[AnnotationSidecars]
	if known, ok := parsed.Get(text); ok {
		return known.(map[string]Record)
	}
	records := annotation[Record](pod, AnnotationSidecars)
	for key, record := range records {
		record.dropImpossibleTime()
		records[key] = record
	}
	if len(text) < 2048 {
		parsed.Add(text, records)
	}
	return records
}

// dropImpossibleTime is needed because a zone's offset can take a time out of the years that JSON can
// hold. No view with that pod could then be sent.
func (r *Record) dropImpossibleTime() {
	if year := r.UpdateTimestamp.UTC().Year(); year < 0 || year > 9999 {
		r.UpdateTimestamp = metav1.Time{}
	}
}

func annotation[T any](pod *corev1.Pod, name string) (entries map[string]T) {
	if text := pod.Annotations[name]; text == "" || json.Unmarshal([]byte(text), &entries) != nil {
		return nil
	}
	return entries
}

func annotate[T any](pod *corev1.Pod, name, key string, entry *T) {
	entries := map[string]T{}
	maps.Copy(entries, annotation[T](pod, name))
	if delete(entries, key); entry != nil {
		entries[key] = *entry
	}
	if delete(pod.Annotations, name); len(entries) > 0 {
		text, _ := json.Marshal(entries) // Records and strings always marshal.
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, name, string(text))
	}
}

// Replace changes a pod's images, and makes the record wait for the new containers.
func (r *Record) Replace(pod *corev1.Pod, images map[string]string, now time.Time) {
	replacing := map[string]Replaced{}
	if settled, _ := r.Settled(pod, now); !settled {
		maps.Copy(replacing, r.Replacing)
	}
	for name, image := range images {
		container := containerOf(pod, name)
		if container == nil || container.Image == image {
			continue
		}
		old := Replaced{
			ContainerID: cmp.Or(statusOf(pod, name), &corev1.ContainerStatus{}).ContainerID,
			Image:       container.Image,
		}
		if earlier, ok := replacing[name]; ok && earlier.ContainerID == old.ContainerID {
			// The last change has started nothing yet, so the container is still the one from before it.
			old.Image, old.Abandoned = earlier.Image, append(
				slices.Clone(earlier.Abandoned[max(0, len(earlier.Abandoned)-3):]),
				container.Image,
			)
		}
		replacing[name], container.Image = old, image
		noteChange(pod, name)
	}
	r.State, r.Replacing, r.UpdateTimestamp = Updating, replacing, metav1.NewTime(now)
}

// Settled reports whether the record's containers have all been replaced and are ready. If only
// time is missing, wakeAt says when.
func (r *Record) Settled(pod *corev1.Pod, now time.Time) (settled bool, wakeAt time.Time) {
	if r.State != Updating {
		return true, time.Time{}
	}
	var at time.Time
	for name, old := range r.Replacing {
		its, possible := r.settlesAt(pod, name, old)
		if !possible {
			return false, time.Time{}
		}
		if its.After(at) {
			at = its
		}
	}
	if now.Before(at) {
		return false, at
	}
	return true, time.Time{}
}

// settlesAt goes by the containerID. The image in a status proves nothing: a runtime may report any
// tag of the digest.
func (r *Record) settlesAt(pod *corev1.Pod, name string, old Replaced) (at time.Time, possible bool) {
	status, spec := statusOf(pod, name), containerOf(pod, name)
	// Before Kubernetes 1.34, the kubelet does not say which spec it has seen.
	saysWhatItSaw := pod.Status.ObservedGeneration > 0
	if spec == nil || status == nil || status.State.Running == nil || !status.Ready ||
		(saysWhatItSaw && pod.Status.ObservedGeneration < pod.Generation) {
		return at, false
	}
	if status.ContainerID == old.ContainerID {
		// After a revert, a kubelet that never saw the change leaves the container alone. One that did
		// may take the whole grace period to stop it, and reports it as ready meanwhile.
		at = r.UpdateTimestamp.Add(settleTime)
		if grace := pod.Spec.TerminationGracePeriodSeconds; grace != nil && !saysWhatItSaw {
			at = at.Add(time.Duration(*grace) * time.Second)
		}
		return at, spec.Image == old.Image
	}
	// The kubelet may have started this one before it saw the change: after a crash, or for an earlier change.
	reports := func(image string) bool { return sameImage(status.Image, image) }
	if !reports(spec.Image) &&
		(slices.ContainsFunc(old.Abandoned, reports) || (reports(old.Image) && !stoppedOnRequest(status))) {
		at = status.State.Running.StartedAt.Add(settleTime)
	}
	return at, true
}

func stoppedOnRequest(status *corev1.ContainerStatus) bool {
	const terminated = 128 + 15
	last := status.LastTerminationState.Terminated
	return last != nil && (last.ExitCode == 0 || last.ExitCode == terminated)
}

func sameImage(a, b string) bool {
	normal := func(image string) string {
		if named, err := reference.ParseDockerRef(image); err == nil {
			return named.String()
		}
		return image
	}
	return a == b || normal(a) == normal(b)
}

func containerOf(pod *corev1.Pod, name string) *corev1.Container {
	for _, list := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			if list[i].Name == name {
				return &list[i]
			}
		}
	}
	return nil
}

func statusOf(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	for _, list := range [][]corev1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		for i := range list {
			if list[i].Name == name {
				return &list[i]
			}
		}
	}
	return nil
}

// ConditionOf returns the zero condition if the pod has none of the kind.
func ConditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool {
	return ConditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Active is false for a pod that is terminating, evicted or finished.
func Active(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed &&
		pod.Status.Phase != corev1.PodSucceeded
}

// Restarts returns a pod's total of container restarts.
func Restarts(pod *corev1.Pod) (n int32) {
	for _, list := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range list {
			n += list[i].RestartCount
		}
	}
	return n
}
