// Package workload is the part of a driver that all kinds with a pod template share.
//
// A rollout takes such a workload by borrowing some fields of its spec, such as its update strategy. With those it
// steers Kubernetes' own controller, which goes on making the pods. At the end it hands the fields back.
package workload

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Type makes the values of one kind of workload.
type Type interface {
	// Kind is the name of its row in package kind.
	Kind() v1alpha1.TargetKind
	// New returns an empty object, and NewList an empty list, for a client to read into.
	New() client.Object
	NewList() client.ObjectList
	// Wrap takes an object of this kind, and does not copy it.
	Wrap(client.Object) Object
	// NewMechanism returns the kind's part of a snapshot.
	NewMechanism(*Snapshot) Mechanism
	// ListRevisions reads the templates that Kubernetes has kept for a workload, in any order.
	ListRevisions(ctx context.Context, kube client.Reader, workload Object) ([]Revision, error)
}

// Object gives access to a workload's fields, whatever its kind.
type Object interface {
	metav1.Object
	// Unwrap returns the Kubernetes object itself, for a client.
	Unwrap() client.Object

	// Template points into the object.
	Template() *corev1.PodTemplateSpec
	Selector() *metav1.LabelSelector
	// Replicas returns how many pods the spec asks for, and how many the status calls ready.
	Replicas() (desired, ready int32)
	// AddImpliedVolumes adds the volumes that Kubernetes gives each pod though the template does not list them.
	AddImpliedVolumes(*corev1.PodSpec)
	// WhyNoBatches completes a sentence on why a workload that no rollout holds cannot go in batches. It is empty if
	// it can.
	WhyNoBatches() string

	// BorrowedFields names the fields of the spec that a rollout may write, besides the template.
	BorrowedFields() []string
	// Borrowed returns their values.
	Borrowed() Borrowed
	// IsSteeredBy reports whether each value that the hold's last write set is still there. A field that the write
	// left unset does not count: kube-apiserver or an admission policy may have filled it in.
	IsSteeredBy(*Hold) bool
	// HandBack restores each borrowed field that nobody else has changed.
	HandBack(*Hold)

	Interceptable
}

// Interceptable is what the webhook does to a workload that someone else writes. Stored is the one in kube-apiserver.
type Interceptable interface {
	// UpdateOriginal copies the borrowed fields that the writer has set into the values to hand back.
	UpdateOriginal(original *Borrowed, stored Object, applied ownership.Applied)
	// SetBorrowed gives each borrowed field its value.
	SetBorrowed(Borrowed)
	// CheckBorrowed returns why kube-apiserver would refuse those values. It does not get to see them until the
	// hand-back, which must not fail.
	CheckBorrowed() error

	// KeepSteering puts the stored values of the borrowed fields back.
	KeepSteering(stored Object, hold *Hold)
	// SteerArrival sets them so that the new template starts at most one pod. It may add to the hold.
	SteerArrival(stored Object, hold *Hold)
	// SteerReturn sets them so that Kubernetes rolls back, and reports whether that is safe without a look at the pods.
	SteerReturn(stored Object, hold *Hold) bool

	// ShowHold edits a status that Kubernetes writes, so that a tool that waits for the workload waits for the rollout.
	ShowHold(stored Object, hold *Hold, now time.Time)
}

// Mechanism is how one kind of workload is made to go in batches. It belongs to one Snapshot.
type Mechanism interface {
	Gatherer
	Observer
	Rules
}

// StatusClearer is a Mechanism whose workload's controller copies the conditions that it has last read into each
// status. One that ShowHold has added must go before the spec is restored, or that controller may write it back for
// good.
type StatusClearer interface {
	// ClearStatus returns nil if there is no such condition.
	ClearStatus() write.Write
}

// Tallier is a Mechanism that can complete its observation only once it has been given every pod.
type Tallier interface{ Tally() }

// Gatherer is the reads of a Mechanism.
type Gatherer interface {
	// GatherOwners reads what stands between the workload and its pods, and returns the UIDs of the pods' controllers.
	GatherOwners(ctx context.Context, from read.Source) ([]types.UID, error)
	// GatherBlocked returns why pods cannot be created, if only a further read can tell. It comes after the pods.
	GatherBlocked(ctx context.Context, from read.Source) string
	// GatherStable finds the last revision that was complete, for a rollout that is about to take the workload. It
	// comes after the pods. With isKnown, it is the one that the hold in place names.
	GatherStable(ctx context.Context, from read.Source, isKnown bool) (Stable, error)
	// Confirm is driver.Confirmer's, for the actions that Move plans.
	Confirm(ctx context.Context, kube client.Reader, action rollout.Action) (*Snapshot, error)
}

// Observer is how a Mechanism fills in the snapshot's observation.
type Observer interface {
	// AddPod is called with each pod of the owners.
	AddPod(*corev1.Pod)
	// Describe is called after the last pod, if the rollout has taken the workload.
	Describe()
	// IsObserved reports whether Kubernetes has seen the spec.
	IsObserved() bool
	// LooksSteered reports whether a workload that has lost its hold still has values that only its rollout would set.
	LooksSteered(original *Borrowed) bool
}

// Rules is how a Mechanism plans writes.
type Rules interface {
	// Take returns a copy of the workload whose borrowed fields keep a new template from starting any pod.
	// It may add to the hold. It also serves to reject a template.
	Take(*Hold) Object
	// Move plans an Advance, a Hold, a Withdraw or a Revert.
	Move(rollout.Action) write.Write
	// Tidy undoes what the borrowed fields have left behind in other objects, with a write to each.
	Tidy() []write.Write
}

// ChangeJudge is a Mechanism that cannot roll every change out in batches.
type ChangeJudge interface {
	// WhyNotThisChange completes a sentence about a workload that the rollout is about to take. It is empty if the
	// rollout can.
	WhyNotThisChange() string
}

// Reverter is a Mechanism that puts the previous template in place for every wait, and not only to go back.
type Reverter interface{ WaitsOnPrevious() }

// Partitioned is a Mechanism whose workload may have a partition of its own.
type Partitioned interface {
	// KeptByPartition returns how many of the outdated pods it keeps from the template that stays after a hand-back.
	KeptByPartition(stays *corev1.PodTemplateSpec, outdated int32) int32
}

// DeepCopy returns a copy of a workload of that type.
func DeepCopy(t Type, object Object) Object {
	return t.Wrap(object.Unwrap().DeepCopyObject().(client.Object))
}
