// Package write changes objects in Kubernetes under stated preconditions.
//
// A Write is a value: rules can return one without a client, and a test can look at it. The Executor is the only
// code that turns one into requests.
package write

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/ownership"
)

// FieldManager is how the guard, deploy/guard.yaml, tells Tidegate's writes from other people's.
const FieldManager = "tidegate"

// Write is one change to one object: a Create, Patch, PatchStatus, SetConditions, Delete or LiftHold.
// Its objects may belong to a cache, and nothing changes them.
type Write interface{ isWrite() }

// Create makes an object, if there is none of its name.
type Create struct{ Object client.Object }

// Patch turns Before into After. Only the differences are sent, so an object keeps the fields that a cache has
// trimmed, and those of a newer Kubernetes that our types lack.
type Patch struct {
	Before, After client.Object
	If            Precondition
	// DryRun asks what kube-apiserver would store, and stores nothing.
	DryRun bool
	// Otherwise is tried if this patch's precondition fails.
	Otherwise *Patch
}

// PatchStatus turns the status of Before into that of After, if the object has not changed in any way.
type PatchStatus struct{ Before, After client.Object }

// SetConditions writes conditions into a pod's status, if the pod has not changed in any way. So of a write that
// opens a readiness gate and one that changes an image behind it, exactly one wins. For a Pod without a
// resourceVersion there is no precondition.
type SetConditions struct {
	Pod        *corev1.Pod
	Conditions []corev1.PodCondition
}

// Delete deletes an object, if it has not changed in any way.
type Delete struct{ Object client.Object }

// LiftHold removes a rollout's label and annotations from a workload, if its hold is still the one in Object.
// In the same request it gives the workload's fields back to their previous managers.
type LiftHold struct {
	Object client.Object
	Owners ownership.HandBack
}

func (Create) isWrite()        {}
func (Patch) isWrite()         {}
func (PatchStatus) isWrite()   {}
func (SetConditions) isWrite() {}
func (Delete) isWrite()        {}
func (LiftHold) isWrite()      {}

// Precondition says in what the stored object must still equal a patch's Before.
type Precondition int

const (
	// SameVersion requires that nothing has changed. It is the zero value, as it is the strictest.
	SameVersion Precondition = iota
	// SameGeneration lets the status change, which on a workload that is being rolled it does all the time.
	SameGeneration
	// SameSpecAndHold also lets other people's annotations change, each of which raises a Deployment's generation.
	// It costs a read.
	SameSpecAndHold
	// SameHold requires the same labels and the same hold annotation.
	SameHold
	// SameHoldAnnotation requires only the latter.
	SameHoldAnnotation
	// Always has no requirement.
	Always
)

// Result is what became of a Write.
type Result struct {
	Write Write
	// Stored is the object as kube-apiserver stored it, after its defaults and admission. It is nil after an error
	// or a Delete.
	Stored client.Object
	Err    error
}

// IsDryRun reports whether a write stores nothing.
func IsDryRun(w Write) bool {
	patch, isPatch := w.(Patch)
	return isPatch && patch.DryRun
}

// PodPatch turns a pod's metadata and spec into those of after, if the pod has not changed in any way.
func PodPatch(before, after *corev1.Pod) Patch {
	// The status is the same in both, and comparing it would be most of the work.
	withoutStatus := func(pod *corev1.Pod) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	}
	return Patch{Before: withoutStatus(before), After: withoutStatus(after), If: SameVersion}
}
