package simulation

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// The checks here use nothing of internal/rules. They go by what people have really done.

// ruledRun is a rollout's part of a ruledHistory.
type ruledRun struct {
	*rolloutRun
	history *ruledHistory
	creator string
	// resumes has those that were given at each batch's gate. Neither it nor promotions has an unchecked request.
	resumes    map[int32][]request
	promotions []request
	// overrodeAt has each time at which an admin has asked for an override.
	overrodeAt []time.Time
	// hasOwnPlan is true once an admin has asked for one with a plan.
	hasOwnPlan bool
	// firstRules are those of the first status.
	firstRules []v1alpha1.AppliedRules
}

func (h *ruledHistory) follow(run *rolloutRun) {
	run.ruled = &ruledRun{rolloutRun: run, history: h, creator: toolManager, resumes: map[int32][]request{}}
	decide := run.decide
	run.decide = func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
		step := decide(r, seen, now)
		run.ruled.checkStep(&step)
		return step
	}
}

func (run *ruledRun) noteCreation(by request) {
	run.creator = by.name
	run.hasOwnPlan = by.overrides()
	if by.overrides() {
		run.overrodeAt = append(run.overrodeAt, run.store.now)
	}
}

func (run *ruledRun) noteCommand(by request, action v1alpha1.Action) {
	status := run.status()
	isAtGate := action == v1alpha1.ActionResume && status.Claim != nil &&
		status.Batches[status.CurrentBatch].Gate == v1alpha1.GateApproval
	run.aborted = run.aborted || (action == v1alpha1.ActionAbort && status.Rollback == nil)
	run.promoted = run.promoted || action == v1alpha1.ActionPromote
	if isAtGate {
		run.approvedGates[status.CurrentBatch] = true
	}
	if by.overrides() {
		run.overrodeAt = append(run.overrodeAt, run.store.now)
	}
	switch {
	case by.route == unchecked:
	case isAtGate:
		run.resumes[status.CurrentBatch] = append(run.resumes[status.CurrentBatch], by)
	case action == v1alpha1.ActionPromote:
		run.promotions = append(run.promotions, by)
	}
}

// selectingRules returns those of the stored policies that select the workload.
func (h *ruledHistory) selectingRules() (found []v1alpha1.AppliedRules) {
	for _, policy := range all[*v1alpha1.RolloutPolicy](h.store) {
		selects := policy.Name != tierProduction || isProduction(h.object())
		r := policy.Spec.Rules
		if selects && r != nil && (protectsGates(r) || len(r.Freezes) > 0) {
			found = append(found, v1alpha1.AppliedRules{Policy: namespace + "/" + policy.Name, Rules: *r})
		}
	}
	return found
}

func forbidsPromotion(r *v1alpha1.Rules) bool {
	return (r.AllowPromote == nil && r.RequirePlan) || (r.AllowPromote != nil && !*r.AllowPromote)
}

func protectsGates(r *v1alpha1.Rules) bool {
	return r.RequirePlan || r.Approvers != nil || forbidsPromotion(r)
}

// span is the time of one freeze.
type span struct{ from, until time.Time }

func (s span) has(at time.Time) bool { return !at.Before(s.from) && at.Before(s.until) }

func (w *world) freezesInForce(applied []v1alpha1.AppliedRules) (found []span) {
	parse := func(text string) time.Time {
		at, err := time.Parse(time.RFC3339, text)
		w.must(err)
		return at
	}
	for i := range applied {
		for _, freeze := range applied[i].Freezes {
			if s := (span{parse(freeze.From), parse(freeze.Until)}); s.has(w.store.now) {
				found = append(found, s)
			}
		}
	}
	return found
}

// replacedRun is a rollout with the rules that it had on record when its hold was replaced.
type replacedRun struct {
	run   *rolloutRun
	rules []v1alpha1.AppliedRules
}

// inheritedBy returns the rules that a hold's rollout must take over. A rollout that has ended by itself leaves none.
func (h *ruledHistory) inheritedBy(hold types.UID) (found []v1alpha1.AppliedRules) {
	for _, replaced := range slices.Backward(h.replaced[hold]) {
		if status := replaced.run.status(); status.Outcome != nil && status.SupersededBy == "" {
			break
		}
		found = append(found, replaced.rules...)
	}
	return found
}

// followArrival notes what a new hold is under.
func (h *ruledHistory) followArrival(before, after client.Object) {
	if after == nil || after.GetName() != workloadName {
		return
	}
	was, hold := steeringOf(before), steeringOf(after)
	if hold == nil || (was != nil && was.Rollout == hold.Rollout) {
		return
	}
	if was != nil && !was.Rejected {
		line := slices.Clip(h.replaced[was.Rollout])
		if run := h.runOf(was.Rollout); run != nil {
			line = append(line, replacedRun{run, run.status().Rules})
		}
		h.replaced[hold.Rollout] = line
	}
	if hold.Change != nil && hold.Pending {
		freezes := h.freezesInForce(slices.Concat(h.selectingRules(), h.inheritedBy(hold.Rollout)))
		h.cameInFreeze[hold.Rollout] = len(freezes) > 0
	}
}

// checkStep checks what a decision must have even if it is not stored.
func (run *ruledRun) checkStep(step *rollout.Step) {
	status := &step.Status
	if freeze := status.Freeze; status.Reason == v1alpha1.ReasonFrozen {
		switch {
		case len(run.freezesInForce(status.Rules)) == 0:
			run.fail("it waits for %s, and no freeze is in force", freeze.Name)
		case step.WakeAt.IsZero() || step.WakeAt.After(freeze.Until.Time):
			run.fail("nothing wakes it at the end of %s", freeze.Name)
		}
	}
	if status.Outcome == nil && status.Claim != nil && !run.cache.isBehind {
		run.checkHasRules(status, run.history.selectingRules(), "that selects its workload")
	}
}

// checkRules is told of each status that is stored.
func (run *ruledRun) checkRules(before, after *v1alpha1.RolloutStatus) {
	if before.ObservedGeneration == 0 {
		run.firstRules = after.Rules
	}
	run.checkHasRules(after, before.Rules, "that it had")
	if after.Outcome == nil && after.Claim != nil && !run.cache.isBehind {
		run.checkHasRules(after, run.history.inheritedBy(run.stored().HoldID()), "of a rollout that it has superseded")
	}
	isStopped := run.checkStops(after)
	for i := range after.Batches {
		var was v1alpha1.BatchStatus
		if i < len(before.Batches) {
			was = before.Batches[i]
		}
		record := &after.Batches[i]
		if was.StartedAt == nil && record.StartedAt != nil {
			run.checkStart(after, record, isStopped)
		}
		if record.Approved && !was.Approved {
			run.checkApprovals(after, record)
		}
		if record.StartedAt != nil && record.State == v1alpha1.BatchSucceeded && was.State != record.State {
			run.checkSkippedGates(after, record)
		}
	}
	if hasSucceeded(after) && before.Outcome == nil && after.Batches[after.CurrentBatch].StartedAt != nil {
		run.checkPlan()
	}
}

func (run *ruledRun) checkHasRules(status *v1alpha1.RolloutStatus, wanted []v1alpha1.AppliedRules, which string) {
	for i := range wanted {
		isSame := func(r v1alpha1.AppliedRules) bool {
			return r.Policy == wanted[i].Policy && reflect.DeepEqual(&r.Rules, &wanted[i].Rules)
		}
		if !slices.ContainsFunc(status.Rules, isSame) {
			run.fail("%s lacks a rule of %s %s", run.name, wanted[i].Policy, which)
		}
	}
}

// checkStops requires that a pause and an abort have taken effect, and reports whether either stands.
func (run *ruledRun) checkStops(status *v1alpha1.RolloutStatus) bool {
	isPaused := false
	for _, command := range run.stored().Spec.Commands {
		lifts := command.Action == v1alpha1.ActionResume || command.Action == v1alpha1.ActionPromote
		isPaused = command.Action == v1alpha1.ActionPause || (isPaused && !lifts)
	}
	switch {
	case status.Rollback != nil:
	case run.aborted:
		run.fail("an abort has had no effect")
	case isPaused && status.PausedAt == nil && status.Outcome == nil:
		run.fail("a pause has had no effect")
	}
	return isPaused || run.aborted
}

func (run *ruledRun) checkStart(status *v1alpha1.RolloutStatus, record *v1alpha1.BatchStatus, isStopped bool) {
	if isStopped || status.Forbidden != "" {
		run.fail("batch %d started in a rollout that is stopped", record.Index)
	}
	for _, freeze := range run.freezesInForce(status.Rules) {
		if !slices.ContainsFunc(run.overrodeAt, freeze.has) {
			run.fail("batch %d started in a freeze", record.Index)
		}
	}
}

func (run *ruledRun) checkApprovals(status *v1alpha1.RolloutStatus, record *v1alpha1.BatchStatus) {
	for i := range status.Rules {
		if r := &status.Rules[i]; !run.areEnough(run.resumes[record.Index], r.Approvers) {
			run.fail("the gate of batch %d opened without the approvals of %s", record.Index, r.Policy)
		}
	}
}

func (run *ruledRun) areEnough(requests []request, approvers *v1alpha1.Approvers) bool {
	if approvers == nil || slices.ContainsFunc(requests, request.overrides) {
		return true
	}
	isNamed := func(group string) bool { return slices.Contains(approvers.Groups, group) }
	counted := map[string]bool{}
	for _, by := range requests {
		isInGroups := len(approvers.Groups) == 0 || slices.ContainsFunc(by.groups, isNamed)
		if isInGroups && (!approvers.NotCreator || by.name != run.creator) {
			counted[by.name] = true
		}
	}
	return len(counted) >= int(approvers.Count)
}

// checkSkippedGates requires a promotion that every rule allows for a batch that has passed without its gates.
func (run *ruledRun) checkSkippedGates(status *v1alpha1.RolloutStatus, record *v1alpha1.BatchStatus) {
	plan := &run.stored().Spec.Batches[record.Index]
	if (record.Approved || !plan.Pause) && (record.Baked || plan.BakeSeconds == 0) {
		return
	}
	for i := range status.Rules {
		r := &status.Rules[i]
		mayPromote := func(by request) bool {
			return by.overrides() || (!forbidsPromotion(&r.Rules) && run.areEnough([]request{by}, r.Approvers))
		}
		allowsAnyone := r.Approvers == nil && !forbidsPromotion(&r.Rules) && (run.promoted || !r.RequirePlan)
		if !allowsAnyone && !slices.ContainsFunc(run.promotions, mayPromote) {
			run.fail("batch %d skipped a gate against the rules of %s", record.Index, r.Policy)
		}
	}
}

// checkPlan requires that a rollout which has succeeded has kept the gates that were required from its start.
func (run *ruledRun) checkPlan() {
	isGate := func(b v1alpha1.Batch) bool { return b.Pause }
	gates := count(run.stored().Spec.Batches, isGate)
	for i := range run.firstRules {
		switch r := &run.firstRules[i]; {
		case run.hasOwnPlan:
		case r.RequirePlan && gates < count(r.Plan.Batches, isGate), r.Approvers != nil && gates == 0:
			run.fail("%s succeeded with %d gates, which is too few for %s", run.name, gates, r.Policy)
		}
	}
}
