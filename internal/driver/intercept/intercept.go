// Package intercept decides what becomes of someone else's write to a workload whose template is theirs to change.
// It does no I/O. docs/architecture.md explains the states of such a workload.
package intercept

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Write is an update of a workload on its way through admission. Nothing in it is changed.
type Write struct {
	Kind v1alpha1.TargetKind
	Type workload.Type
	// Stored is the workload as it is, and Sent as the writer would have it.
	Stored, Sent workload.Object
	// User is the Kubernetes user, and Manager the field manager, if the request names one.
	User, Manager string
	// Policy is the workload's, or nil.
	Policy *v1alpha1.RolloutPolicy
}

// Verdict is what kube-apiserver is told.
type Verdict struct {
	// Object is what it is to store.
	Object  workload.Object
	Warning string
}

// admission is a Verdict in the making.
type admission struct {
	Write
	Verdict
	// last is the stored hold, or nil if there is none or it has been handed back.
	last *workload.Hold
	// original is the values that the borrowed fields are to have once no rollout holds them.
	original workload.Borrowed
	// firstPass is the hold that an earlier call for this same write has made, or nil.
	firstPass *workload.Hold
	applied   ownership.Applied
}

// Admit returns what to store for a write, or the reason to refuse it.
//
// kube-apiserver calls again if a later webhook has changed the workload, for example from tags to digests. So every
// call starts afresh from the stored workload, and takes from an earlier one only what that has overwritten.
func Admit(w Write) (Verdict, error) {
	a := admission{Write: w, applied: ownership.AppliedBy(w.Sent.GetManagedFields(), w.Manager)}
	a.Object = copyOf(w.Type, w.Sent)
	if w.Manager == write.FieldManager {
		a.admitOwnWrite()
		return a.Verdict, nil
	}
	if hold := workload.HoldOf(w.Stored); hold != nil && !hold.HandedBack {
		a.last = hold
	}
	if hold := workload.HoldOf(w.Sent); hold != nil && hold.Admitted == w.Stored.GetResourceVersion() {
		a.firstPass = hold
	}
	a.restoreMarks()
	if err := a.noteWishes(); err != nil {
		return Verdict{}, err
	}
	err := a.admit()
	return a.Verdict, err
}

func (a *admission) admit() error {
	isIntercepted := a.last != nil && a.last.IsIntercepted()
	onChange := v1alpha1.TemplateChangeAllow
	if a.Policy != nil {
		onChange = a.Policy.Spec.OnTemplateChange
	}
	change := a.classify()
	switch {
	case change == noChange && isIntercepted:
		a.keepHold()
	case change == stableReturns && (isIntercepted || onChange == v1alpha1.TemplateChangeRollout):
		a.withdraw()
	case change == noChange:
		a.letThrough()
	case onChange == v1alpha1.TemplateChangeRefuse:
		return fmt.Errorf("RolloutPolicy %s refuses changes to the pod template of %s; "+
			"start a rollout through Tidegate", policies.Key(a.Policy), a.target())
	case onChange == v1alpha1.TemplateChangeRollout:
		return a.startRollout(&a.Policy.Spec.Plan, policies.Key(a.Policy))
	case isIntercepted && a.last.Rejected:
		a.handBack()
	case isIntercepted:
		// To lose its policy does not free a workload in the middle of a rollout.
		return a.startRollout(a.last.Plan, "")
	default:
		a.letThrough()
	}
	return nil
}

// restoreMarks gives the workload the stored marks. A replace drops them, and `kubectl rollout undo` brings old ones.
func (a *admission) restoreMarks() {
	a.Object.SetLabels(
		withKeysOf(a.Object.GetLabels(), a.Stored.GetLabels(), v1alpha1.LabelHold, v1alpha1.LabelIntercept),
	)
	a.Object.SetAnnotations(withKeysOf(a.Object.GetAnnotations(), a.Stored.GetAnnotations(),
		v1alpha1.AnnotationHold, v1alpha1.AnnotationHeldBy, v1alpha1.AnnotationObservedGeneration))
}

// noteWishes works out the workload's own values of the borrowed fields, and puts them into the result for now.
func (a *admission) noteWishes() error {
	switch {
	case a.firstPass != nil:
		a.original = a.firstPass.Original
	case a.last != nil:
		a.original = a.last.Original
		a.Sent.NoteWishes(&a.original, a.Stored, a.applied)
	default:
		a.original = a.Sent.Borrowed()
	}
	a.Object.SetBorrowed(a.original)
	if err := a.Object.CheckBorrowed(); err != nil {
		return fmt.Errorf("%s is invalid: %w", a.target(), err)
	}
	return nil
}

// letThrough is for a write that is none of the webhook's business. If a rollout holds the workload, the guard judges.
func (a *admission) letThrough() {
	if a.firstPass == nil {
		a.Object.SetBorrowed(a.Sent.Borrowed())
	} else if a.last != nil {
		a.Object.KeepSteering(a.Stored, a.last)
	}
}

// keepHold makes the write change neither the template nor the steering.
func (a *admission) keepHold() {
	hold := *a.last
	hold.Original = a.original
	a.Stored.Template().DeepCopyInto(a.Object.Template())
	a.Object.KeepSteering(a.Stored, &hold)
	if a.Stored.Borrowed().Paused && !a.Sent.Borrowed().Paused && workload.HoldOf(a.Sent) != nil {
		a.Warning = fmt.Sprintf("%s stays paused: it is held by Tidegate's rollout %s", a.target(), a.holder())
	}
	a.mark(a.holder(), &hold)
}

// withdraw answers the return of the stable template: a rollback, without gates.
func (a *admission) withdraw() {
	if a.last.Rejected {
		a.handBack()
		return
	}
	hold := *a.last
	hold.Original = a.original
	hold.Withdrawn = true
	if !hold.IsIntercepted() {
		hold.Plan = &a.Policy.Spec.Plan
	}
	if !hold.Pending && a.Object.SteerReturn(a.Stored, &hold) {
		hold.Reverted = true
		hold.Generation = a.Stored.GetGeneration() + 1
		hold.Previous.DeepCopyInto(a.Object.Template())
	} else {
		// The rollout puts the template in place once that is safe.
		a.Stored.Template().DeepCopyInto(a.Object.Template())
		a.Object.KeepSteering(a.Stored, &hold)
	}
	a.Warning = fmt.Sprintf("this is the stable template of %s, so Tidegate rolls %s back", a.target(), a.holder())
	a.mark(a.holder(), &hold)
}

// handBack frees a workload that had a rejected template. A controller lifts the hold.
func (a *admission) handBack() {
	hold := *a.last
	hold.Original = a.original
	hold.HandedBack = true
	hold.Generation = a.Stored.GetGeneration() + 1
	a.mark(a.holder(), &hold)
}

// startRollout holds the workload for a rollout of the sent template, which supersedes any that is live.
func (a *admission) startRollout(plan *v1alpha1.RolloutPlan, policy string) error {
	if why := a.Object.WhyNoBatches(); why != "" {
		return fmt.Errorf("a change to the pod template must go out by a rollout, but %s %s", a.target(), why)
	}
	if faults := plan.Validate(); len(faults) > 0 {
		return fmt.Errorf("RolloutPolicy %s cannot roll this change out: %w", policy, faults[0])
	}
	id := a.newID()
	hold := a.firstHold(id)
	if a.last != nil {
		hold = a.last.Successor(id)
	}
	hold.Original = a.original
	hold.Generation = a.Stored.GetGeneration() + 1
	hold.Plan = plan
	hold.Wanted = a.Object.Template()
	hold.Change = &workload.Change{User: a.User, Policy: policy}
	hold.Pending = true
	a.Object.SteerArrival(a.Stored, &hold)

	name := rolloutName(a.Stored.GetName(), id)
	a.Warning = fmt.Sprintf("the new template of %s goes out in batches, by Tidegate's rollout %s", a.target(), name)
	a.mark(name, &hold)
	return nil
}

func (a *admission) firstHold(id types.UID) workload.Hold {
	size, ready := a.Stored.Replicas()
	return workload.Hold{
		Rollout:  id,
		Previous: *a.Stored.Template(),
		Unready:  max(0, size-ready),
		Owners:   ownership.TemplateAppliers(a.Stored.GetManagedFields()),
	}
}

// newID is the same for every try of one write, so that its warning names the rollout that appears.
func (a *admission) newID() types.UID {
	stored := a.Stored
	sum := sha256.Sum256(
		fmt.Appendln(nil, stored.GetUID(), stored.GetGeneration(), stored.GetLabels()[v1alpha1.LabelHold]),
	)
	return types.UID(hex.EncodeToString(sum[:16]))
}

// mark puts the hold on the result. One that has not changed stays as it is stored, so that a re-apply writes nothing.
func (a *admission) mark(rollout string, hold *workload.Hold) {
	if hold.Rollout != a.lastID() || !driver.Equal(a.Object.Borrowed(), a.Stored.Borrowed()) {
		hold.Applied = new(a.Object.Borrowed())
	}
	if !driver.Equal(hold, a.last) {
		hold.Admitted = a.Stored.GetResourceVersion()
		workload.Mark(a.Object, rollout, hold)
	}
	a.setOwners(a.Sent.GetManagedFields(), hold)
}

// admitOwnWrite leaves every field with its manager. kube-apiserver has just given Tidegate those that it changes, and
// their owner would meet a conflict at its next apply.
func (a *admission) admitOwnWrite() {
	a.setOwners(a.Stored.GetManagedFields(), workload.HoldOf(a.Sent))
}

func (a *admission) setOwners(entries ownership.Entries, hold *workload.Hold) {
	entries = ownership.Writer{Manager: write.FieldManager}.Without(entries)
	if hold != nil && hold.Rejects() {
		entries = ownership.ReturnLeftovers(entries, hold.Owners, a.Object.Template(), hold.Wanted)
	}
	a.Object.SetManagedFields(entries)
}

func (a *admission) lastID() types.UID {
	if a.last == nil {
		return ""
	}
	return a.last.Rollout
}

func (a *admission) holder() string { return a.Stored.GetAnnotations()[v1alpha1.AnnotationHeldBy] }

func (a *admission) target() v1alpha1.Target {
	return v1alpha1.Target{Kind: a.Kind, Name: a.Stored.GetName()}
}

func (a *admission) changesLastApplied() bool {
	const key = corev1.LastAppliedConfigAnnotation
	return a.Sent.GetAnnotations()[key] != a.Stored.GetAnnotations()[key]
}

func rolloutName(workloadName string, id types.UID) string {
	suffix := "-" + string(id[:8])
	room := validation.DNS1123SubdomainMaxLength - len(suffix)
	return strings.TrimRight(workloadName[:min(len(workloadName), room)], ".-") + suffix
}

func copyOf(kind workload.Type, object workload.Object) workload.Object {
	return kind.Wrap(object.Unwrap().DeepCopyObject().(client.Object))
}

// withKeysOf makes some keys of a map as they are in another, present or not.
func withKeysOf(into, from map[string]string, keys ...string) map[string]string {
	for _, key := range keys {
		value, present := from[key]
		switch {
		case !present:
			delete(into, key)
		case into == nil:
			into = map[string]string{key: value}
		default:
			into[key] = value
		}
	}
	return into
}
