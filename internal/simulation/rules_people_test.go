package simulation

import (
	"context"
	"slices"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

const (
	groupSRE = "sre"
	groupQA  = "qa"
)

type person struct {
	name    string
	groups  []string
	isAdmin bool
}

// people has enough in each group to open any gate without its creator.
var people = []person{
	{name: toolManager, groups: []string{groupSRE}},
	{name: "on-call", groups: []string{groupSRE}},
	{name: "lead", groups: []string{groupSRE, groupQA}},
	{name: "tester", groups: []string{groupQA}},
	{name: "developer"},
	{name: "admin", groups: []string{groupQA}, isAdmin: true},
}

// route is the way by which a request reaches a Rollout.
type route string

const (
	throughAPI     route = "the API"
	throughWebhook route = "the webhook"
	// unchecked is a write that has got past both, so that only the controller judges it.
	unchecked route = "no check"
)

// request is who asks for something, and how.
type request struct {
	person
	route         route
	wantsOverride bool
}

func (w *world) randomRequest() request {
	by := request{person: pick(w, people...)}
	by.route = pick(w, throughAPI, throughAPI, throughWebhook, throughWebhook, unchecked)
	by.wantsOverride = w.chance(5) || (by.isAdmin && w.chance(30))
	return by
}

func (by request) overrides() bool { return by.wantsOverride && by.isAdmin && by.route != unchecked }

func (by request) why() enforce.Why { return enforce.Why{Reason: "a test", Override: by.wantsOverride} }

func (h *ruledHistory) authorOf(by request) enforce.Author {
	isAdmin := func(*rules.Violation) bool { return by.isAdmin }
	return enforce.Author{Name: by.name, Groups: by.groups, IsAdmin: isAdmin, Now: h.store.now}
}

func (h *ruledHistory) termsOf(r *v1alpha1.Rollout) drivers.Terms {
	terms, err := drivers.LoadTerms(context.Background(), h.store, r, systemNamespace)
	h.must(err)
	return terms
}

// admit returns what the webhook stores, or nil if it refuses. Stored is nil for a create.
func (h *ruledHistory) admit(by request, stored, sent *v1alpha1.Rollout) *v1alpha1.Rollout {
	terms := h.termsOf(sent)
	w := enforce.Write{
		Author:    h.authorOf(by),
		Stored:    stored,
		Sent:      sent,
		Rules:     terms.Rules,
		JudgePlan: terms.JudgePlan,
	}
	admitted, _ := w.Admit()
	return admitted
}

// judge returns the rollout as the API stores it after an edit, or nil if that is refused.
func (h *ruledHistory) judge(r *v1alpha1.Rollout, edit func(rules.PlanJudge) (isAllowed bool)) *v1alpha1.Rollout {
	terms := h.termsOf(r)
	recorded := r.Status.Rules
	r.Status.Rules = terms.Rules
	if !edit(terms.JudgePlan) {
		return nil
	}
	r.Status.Rules = recorded
	return r
}

func (h *ruledHistory) createByAnyone(r *v1alpha1.Rollout) {
	by := h.randomRequest()
	r.Namespace = namespace
	r.Annotations[v1alpha1.AnnotationCreatedBy] = by.name
	r.Spec.Reason = by.why().Reason
	r.Spec.Override = by.wantsOverride
	if policy := h.termsOf(r).Policy; policy != nil && h.chance(70) {
		r.Spec.OnFailure = ""
		r.Spec.TakePlan(&policy.Spec.Plan)
	}
	switch by.route {
	case throughAPI:
		r = h.judge(r, func(judge rules.PlanJudge) bool { return h.authorOf(by).Create(r, judge) == nil })
	case throughWebhook:
		r = h.admit(by, nil, r)
	case unchecked:
	}
	tracef("CREATE: by %+v, stored = %t", by, r != nil)
	if r != nil {
		h.create(r).ruled.noteCreation(by)
	}
}

func (run *ruledRun) commandByAnyone(action v1alpha1.Action) {
	h := run.history
	stored := run.stored()
	if stored.Status.Outcome != nil || len(stored.Spec.Commands) >= v1alpha1.MaxCommands-1 {
		return // The CRD takes no more.
	}
	by := h.randomRequest()
	command := v1alpha1.Command{Action: action, Actor: by.name, Reason: by.why().Reason, Override: by.wantsOverride}
	r := stored.DeepCopy()
	var refusal error
	switch by.route {
	case throughAPI:
		r = h.judge(r, func(rules.PlanJudge) (added bool) {
			command, refusal = h.authorOf(by).Command(r, command)
			if refusal == nil {
				added, _ = rollout.AddCommand(r, command, h.store.now)
			}
			return added
		})
	case throughWebhook:
		command.Actor = pick(h.world, people...).name
		command.Verified = &v1alpha1.Verified{Groups: []string{groupSRE, groupQA}}
		r.Spec.Commands = append(r.Spec.Commands, command)
		r = h.admit(by, stored, r)
	case unchecked:
		command.Actor = pick(h.world, people...).name
		r.Spec.Commands = append(r.Spec.Commands, command)
	}
	tracef("COMMAND: %s to %s by %+v, stored = %t", action, run.name, by, r != nil)
	isRefused := refusal != nil || (r == nil && by.route == throughWebhook)
	if isRefused && (action == v1alpha1.ActionPause || action == v1alpha1.ActionAbort) {
		h.fail("a rule has refused to %s", action)
	}
	if r != nil {
		h.store.update(r)
		run.noteCommand(by, action)
	}
}

// resizeByAnyone replaces the batches that have not started, or makes one of them stricter.
func (run *ruledRun) resizeByAnyone() {
	r := run.stored()
	isStarted := func(record v1alpha1.BatchStatus) bool { return record.State != v1alpha1.BatchPending }
	started := int(count(r.Status.Batches, isStarted))
	batches := run.randomBatches(r.Spec.Batches[:started])
	if pending := len(r.Spec.Batches) - started; pending > 0 && run.chance(40) {
		batches = slices.Clone(r.Spec.Batches)
		batches[started+run.random.IntN(pending)].Pause = true
	}
	run.resizeTo(batches, run.randomRequest())
}

// mendPlan takes back a resize that the controller has found to be against a rule.
func (run *ruledRun) mendPlan() {
	if run.status().ObservedGeneration != run.stored().Generation {
		return
	}
	by := request{person: pick(run.world, people...), route: pick(run.world, throughAPI, throughWebhook)}
	if !run.resizeTo(run.status().AcceptedPlan.Batches, by) {
		run.fail("the accepted plan cannot be put back through %s", by.route)
	}
}

func (run *ruledRun) resizeTo(batches []v1alpha1.Batch, by request) (isStored bool) {
	h := run.history
	stored := run.stored()
	r := stored.DeepCopy()
	replaced, _ := rollout.ReplaceBatches(r, batches, h.store.now)
	if !replaced {
		return false
	}
	switch by.route {
	case throughAPI:
		r = h.judge(r, func(judge rules.PlanJudge) bool {
			_, err := h.authorOf(by).Resize(r, stored.Spec.Plan(), judge, by.why())
			return err == nil
		})
	case throughWebhook:
		if by.wantsOverride {
			r.Annotations[v1alpha1.AnnotationOverride] = "true"
			r.Annotations[v1alpha1.AnnotationReason] = by.why().Reason
		}
		r = h.admit(by, stored, r)
	case unchecked:
	}
	tracef("RESIZE: %s to %v by %+v, stored = %t", run.name, batches, by, r != nil)
	if r == nil {
		return false
	}
	h.store.update(r)
	run.hasOwnPlan = run.hasOwnPlan || by.overrides()
	return true
}
