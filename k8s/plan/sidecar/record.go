package sidecar

import (
	"cmp"
	"maps"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
)

// The annotations of a pod. Each maps a set's key: to its Record, and to why it was left out.
const (
	AnnotationSidecars = "tidegate.dev/sidecars"
	AnnotationSkipped  = "tidegate.dev/sidecars-skipped"
)

// settleTime is how long a container must be left running where its status cannot show that it is the right one.
const settleTime = 10 * time.Second

// keptAbandoned bounds Replaced.Abandoned.
const keptAbandoned = 4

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
	// EndedReady is true if the pod was ready when the upgrade ended, so that it has served with the new containers.
	EndedReady bool `json:"endedReady,omitempty"`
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

// parsedRecords remembers annotations by their text. Each look at a set reads all its pods, and few have changed.
// lru.New fails only for a size below 1.
var parsedRecords, _ = lru.New[string, map[string]Record](1 << 15)

// longestRemembered keeps large annotations, which anyone who creates a pod can write, out of parsedRecords.
const longestRemembered = 2048

// Records reads a pod's records, which must not be changed. An annotation that is not ours counts as none.
func Records(pod *corev1.Pod) map[string]Record {
	text := pod.Annotations[AnnotationSidecars]
	if known, ok := parsedRecords.Get(text); ok {
		return known
	}
	records := podinfo.Entries[Record](pod, AnnotationSidecars)
	for key, record := range records {
		record.dropImpossibleTime()
		records[key] = record
	}
	if len(text) < longestRemembered {
		parsedRecords.Add(text, records)
	}
	return records
}

// dropImpossibleTime clears a time that its zone's offset takes out of the years that JSON can hold. No view with that
// pod could otherwise be sent.
func (r *Record) dropImpossibleTime() {
	if year := r.UpdateTimestamp.UTC().Year(); year < 0 || year > 9999 {
		r.UpdateTimestamp = metav1.Time{}
	}
}

// hasContainers reports whether the pod has the record's containers. A record without them was copied from another pod.
func (r *Record) hasContainers(pod *corev1.Pod) bool {
	isMissing := func(name string) bool { return podinfo.Container(pod, name) == nil }
	return len(r.SidecarList) > 0 && !slices.ContainsFunc(r.SidecarList, isMissing)
}

// Replace changes a pod's images, and makes the record wait for the new containers.
func (r *Record) Replace(pod *corev1.Pod, images map[string]string, now time.Time) {
	replacing := map[string]Replaced{}
	if settled, _ := r.Settled(pod, now); !settled {
		maps.Copy(replacing, r.Replacing)
	}
	for name, image := range images {
		container := podinfo.Container(pod, name)
		if container == nil || container.Image == image {
			continue
		}
		status := cmp.Or(podinfo.Status(pod, name), &corev1.ContainerStatus{})
		old := Replaced{ContainerID: status.ContainerID, Image: container.Image}
		if earlier, ok := replacing[name]; ok && earlier.ContainerID == old.ContainerID {
			// The last change has started nothing yet, so the container is still the one from before it.
			old.Image = earlier.Image
			old.Abandoned = append(slices.Clone(earlier.Abandoned), container.Image)
			old.Abandoned = old.Abandoned[max(0, len(old.Abandoned)-keptAbandoned):]
		}
		replacing[name] = old
		container.Image = image
		restarts.NoteChange(pod, name)
	}
	r.State = Updating
	r.Replacing = replacing
	r.EndedReady = false
	r.UpdateTimestamp = metav1.NewTime(now)
}

// Settled reports whether the record's containers have all been replaced and are ready. If only
// time is missing, wakeAt says when.
func (r *Record) Settled(pod *corev1.Pod, now time.Time) (settled bool, wakeAt time.Time) {
	if r.State != Updating {
		return true, time.Time{}
	}
	var at time.Time
	for name, old := range r.Replacing {
		containerAt, possible := r.settlesAt(pod, name, old)
		if !possible {
			return false, time.Time{}
		}
		if containerAt.After(at) {
			at = containerAt
		}
	}
	if now.Before(at) {
		return false, at
	}
	return true, time.Time{}
}

// settlesAt returns from when one container counts as replaced, if its status allows that at all. It goes by the
// containerID. The image in a status proves nothing, since a runtime may report any tag of the digest.
func (r *Record) settlesAt(pod *corev1.Pod, name string, old Replaced) (at time.Time, possible bool) {
	spec := podinfo.Container(pod, name)
	status := podinfo.Status(pod, name)
	if spec == nil || status == nil || status.State.Running == nil || !status.Ready {
		return at, false
	}
	// Before Kubernetes 1.34, the kubelet does not say which spec it has seen.
	reportsGeneration := pod.Status.ObservedGeneration > 0
	if reportsGeneration && pod.Status.ObservedGeneration < pod.Generation {
		return at, false
	}
	if status.ContainerID == old.ContainerID {
		// After a revert, a kubelet that never saw the change leaves the container alone. One that did
		// may take the whole grace period to stop it, and reports it as ready meanwhile.
		at = r.UpdateTimestamp.Add(settleTime)
		if grace := pod.Spec.TerminationGracePeriodSeconds; grace != nil && !reportsGeneration {
			at = at.Add(time.Duration(*grace) * time.Second)
		}
		return at, spec.Image == old.Image
	}
	// The kubelet may have started this one before it saw the change: after a crash, or for an earlier change.
	// Images are compared last, since parsing them is slow and each step comes here for each pod that is Updating.
	reports := func(image string) bool { return podinfo.SameImage(status.Image, image) }
	mayBeAbandoned := slices.ContainsFunc(old.Abandoned, reports)
	mayHaveCrashed := !stoppedOnRequest(status) && reports(old.Image)
	if (mayBeAbandoned || mayHaveCrashed) && !reports(spec.Image) {
		at = status.State.Running.StartedAt.Add(settleTime)
	}
	return at, true
}

// stoppedOnRequest reports whether a container's previous instance ended as one does that is asked to stop.
func stoppedOnRequest(status *corev1.ContainerStatus) bool {
	const killedBySIGTERM = 128 + 15
	last := status.LastTerminationState.Terminated
	return last != nil && (last.ExitCode == 0 || last.ExitCode == killedBySIGTERM)
}
