// Package intercept decides what becomes of someone else's write to a workload whose template is theirs to change.
// It does no I/O. docs/architecture.md explains the states of such a workload.
package intercept

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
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
	// Rules are those that a rollout of the write would be under.
	Rules rules.Set
	Now   time.Time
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
	a.Object = workload.DeepCopy(w.Type, w.Sent)
	if w.Manager == write.FieldManager {
		a.admitOwnWrite()
		return a.Verdict, nil
	}
	if hold := workload.HoldOf(w.Stored); hold != nil && !hold.HandedBack {
		a.last = hold
	}
	if hold := workload.HoldOf(w.Sent); hold != nil && hold.Admitted == w.Stored.GetResourceVersion() {
		a.resume(hold)
	}
	a.restoreMarks()
	if err := a.findOriginal(); err != nil {
		return Verdict{}, err
	}
	err := a.admit()
	return a.Verdict, err
}

// resume takes in the hold that an earlier call for this write has left.
func (a *admission) resume(hold *workload.Hold) {
	a.firstPass = hold
	if hold.Pending && hold.Reverted && hold.Rollout != a.lastID() {
		// That call has put the previous template in the place of the sent one.
		a.Sent = workload.DeepCopy(a.Type, a.Sent)
		hold.Wanted.DeepCopyInto(a.Sent.Template())
		hold.Wanted.DeepCopyInto(a.Object.Template())
	}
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
		a.keepHold(*a.last)
	case change == catchesUp:
		a.keepHold(a.caughtUp())
	case change == stableReturns && (isIntercepted || onChange == v1alpha1.TemplateChangeRollout):
		a.withdraw()
	case change == noChange:
		a.letThrough()
	case onChange == v1alpha1.TemplateChangeRefuse:
		return fmt.Errorf("RolloutPolicy %s refuses changes to the pod template of %s by its onTemplateChange; "+
			"start a rollout through Tidegate", policies.Key(a.Policy), a.target())
	case change == rejectedAnnotated:
		a.keepRejected()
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

// findOriginal works out the workload's own values of the borrowed fields, and puts them into the result for now.
func (a *admission) findOriginal() error {
	switch {
	case a.firstPass != nil:
		a.original = a.firstPass.Original
	case a.last != nil:
		a.original = a.last.Original
		a.Sent.UpdateOriginal(&a.original, a.Stored, a.applied)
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
	stored := workload.HoldOf(a.Stored)
	switch {
	case a.last != nil && a.firstPass != nil:
		a.Object.KeepSteering(a.Stored, a.last)
	case a.last != nil:
		a.Object.SetBorrowed(a.Sent.Borrowed())
	case stored != nil && stored.IsIntercepted() && a.changesGuardedFields():
		// The workload has been handed back, and only the hold is left to lift. The guard goes by a change of that.
		hold := *stored
		hold.Original = a.original
		a.mark(a.holder(), &hold)
	}
}

func (a *admission) changesGuardedFields() bool {
	return !driver.Equal(a.Object.Borrowed(), a.Stored.Borrowed()) ||
		!driver.Equal(a.Object.Template(), a.Stored.Template())
}

// keepHold makes the write change neither the template nor the steering.
func (a *admission) keepHold(hold workload.Hold) {
	hold.Original = a.original
	a.Stored.Template().DeepCopyInto(a.Object.Template())
	a.Object.KeepSteering(a.Stored, &hold)
	resumes := a.Stored.Borrowed().Paused && !a.Sent.Borrowed().Paused && workload.HoldOf(a.Sent) != nil
	switch {
	case hold.Rejected:
		a.Warning = fmt.Sprintf("the template of %s was rejected in Tidegate's rollout %s, and starts no pod; "+
			"retry that rollout, or apply another template", a.target(), a.holder())
	case hold.Original.Paused && !a.last.Original.Paused:
		a.Warning = fmt.Sprintf("this pauses %s only once Tidegate's rollout %s has ended; "+
			"`tidegate rollout pause %[2]s` stops that", a.target(), a.holder())
	case resumes:
		a.Warning = fmt.Sprintf("%s stays paused: it is held by Tidegate's rollout %s", a.target(), a.holder())
	}
	a.mark(a.holder(), &hold)
}

// caughtUp returns the hold once the template in place is the applied one too.
func (a *admission) caughtUp() workload.Hold {
	hold := *a.last
	hold.Interrupted = nil
	hold.Wanted = a.Stored.Template()
	if driver.Equal(workload.WithoutRestart(hold.Wanted), workload.WithoutRestart(&hold.Previous)) {
		hold.Wanted = nil // The manifest has the stable template, so a rollback has nothing to reject.
	}
	return hold
}

// keepRejected stores the sent template, as rejected as the one that it adds to.
func (a *admission) keepRejected() {
	hold := *a.last
	hold.Original = a.original
	hold.Wanted = a.Object.Template().DeepCopy()
	a.Object.KeepSteering(a.Stored, &hold)
	a.Warning = fmt.Sprintf("the template of %s was rejected in Tidegate's rollout %s, so this replaces no pod; "+
		"`tidegate rollout restart` replaces the stable ones", a.target(), a.holder())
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
	spec := v1alpha1.RolloutSpec{Target: a.target()}
	spec.TakePlan(plan)
	spec.Default()
	size, _ := a.Sent.Replicas()
	if refusal := a.Rules.JudgePlan(&spec, nil, size).Refusal(nil); refusal != nil {
		return fmt.Errorf("the plan for %s is against a rule: %w", a.target(), refusal)
	}
	if routable, canRoute := a.Object.(workload.Routable); canRoute && spec.Traffic != nil {
		if err := routable.CheckPlan(&spec, &a.original, 0); err != nil {
			return fmt.Errorf("RolloutPolicy %s cannot roll this change out: plan.%w", policy, err)
		}
	}
	freezes := a.Rules.JudgeFreezes(&spec, a.Now)
	id, name := workload.NameChange(a.Stored)
	hold := a.firstHold(id)
	if a.last != nil {
		hold = a.last.Successor(id)
	}
	hold.Original = a.original
	hold.Generation = a.Stored.GetGeneration() + 1
	hold.Plan = plan
	hold.Wanted = a.Object.Template().DeepCopy()
	hold.Change = &workload.Change{User: a.User, Policy: policy, Frozen: len(freezes) > 0}
	hold.Pending = true
	if a.firstPass != nil {
		hold.LastCall = a.firstPass.LastCall
	}
	a.Object.SteerArrival(a.Stored, &hold)

	a.Warning = fmt.Sprintf("the new template of %s goes out in batches, by Tidegate's rollout %s", a.target(), name)
	if len(freezes) > 0 {
		a.Warning += ", which waits: " + freezes[0].Error()
	}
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

func (a *admission) holder() string { return driver.HolderOf(a.Stored) }

func (a *admission) target() v1alpha1.Target {
	return v1alpha1.Target{Kind: a.Kind, Name: a.Stored.GetName()}
}
