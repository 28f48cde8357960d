package enforce

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Write is someone's create or update of a Rollout in Kubernetes, on its way through admission. The schema has yet to
// be checked. Nothing in it is changed.
type Write struct {
	Author
	// Stored is nil for a create.
	Stored, Sent *v1alpha1.Rollout
	Rules        rules.Set
	JudgePlan    rules.PlanJudge
}

// Admit returns what to store in the place of the sent rollout, or the reason to refuse it.
// It takes from the write only what its author may say.
func (w Write) Admit() (*v1alpha1.Rollout, error) {
	if err := w.checkShape(); err != nil {
		return nil, err
	}
	r := w.startFromStored()
	var err error
	if w.Stored == nil {
		err = w.admitCreate(r)
	} else {
		err = w.admitRequests(r)
	}
	if err != nil {
		return nil, err
	}
	for _, command := range w.Sent.Spec.Commands[len(r.Spec.Commands):] {
		if err := w.admitCommand(r, command); err != nil {
			return nil, err
		}
	}
	result := w.Sent.DeepCopy()
	result.Annotations = r.Annotations
	result.Spec = r.Spec
	return result, nil
}

// checkShape refuses what the schema would too, where the rules could not be judged otherwise.
func (w Write) checkShape() error {
	sent := &w.Sent.Spec
	switch {
	case len(sent.Batches) == 0 || len(sent.Batches) > v1alpha1.MaxBatches:
		return errors.New("spec.batches must have from 1 to 100 items")
	case len(sent.Commands) > v1alpha1.MaxCommands:
		return errors.New("spec.commands is full")
	case w.Stored == nil:
		return nil
	}
	// A manifest that is applied again lacks what the webhook has added to its commands.
	isSame := func(a, b v1alpha1.Command) bool { return a.Action == b.Action }
	stored := w.Stored.Spec.Commands
	if len(sent.Commands) < len(stored) || !slices.EqualFunc(stored, sent.Commands[:len(stored)], isSame) {
		return errors.New("spec.commands can only be appended to")
	}
	return nil
}

// startFromStored returns the sent rollout without its new commands, and with the stored record in place.
func (w Write) startFromStored() *v1alpha1.Rollout {
	stored := &v1alpha1.Rollout{}
	if w.Stored != nil {
		stored = w.Stored.DeepCopy()
	}
	r := w.Sent.DeepCopy()
	r.Generation = stored.Generation
	r.Status = stored.Status
	r.Status.Rules = w.Rules
	r.Spec.Commands = stored.Spec.Commands
	r.Spec.Verified = stored.Spec.Verified

	ours := []string{v1alpha1.AnnotationDeletion}
	if len(w.Rules) > 0 {
		ours = append(ours, v1alpha1.AnnotationCreatedBy, v1alpha1.AnnotationResizes,
			v1alpha1.AnnotationReason, v1alpha1.AnnotationOverride, v1alpha1.AnnotationDelete)
	}
	r.Annotations = map[string]string{}
	maps.Copy(r.Annotations, w.Sent.Annotations)
	for _, key := range ours {
		delete(r.Annotations, key)
		if value, ok := stored.Annotations[key]; ok {
			r.Annotations[key] = value
		}
	}
	return r
}

func (w Write) admitCreate(r *v1alpha1.Rollout) error {
	if len(w.Rules) == 0 {
		return nil
	}
	if r.Spec.TemplateChange != "" {
		return rules.AgainstAll(&w.Rules[0], "only Tidegate sets templateChange")
	}
	if err := checkReason(Why{Reason: r.Spec.Reason, Override: r.Spec.Override}); err != nil {
		return err
	}
	if required := w.Rules.RequiredPlan(); required != nil && !group.IsStandIn(r) {
		r.Spec.ClearDefaults()
		r.Spec.FillFromPlan(required)
		r.Spec.Default()
	}
	r.Annotations[v1alpha1.AnnotationCreatedBy] = w.Name
	return w.Create(r, w.JudgePlan)
}

// admitRequests judges what an update asks for beside commands: another plan, or the rollout's deletion.
func (w Write) admitRequests(r *v1alpha1.Rollout) error {
	if len(w.Rules) == 0 {
		return nil
	}
	stored := &w.Stored.Spec
	r.Spec.Reason = stored.Reason
	r.Spec.Labels = stored.Labels
	r.Spec.Override = stored.Override

	asked := w.Sent.Annotations
	why := Why{Reason: asked[v1alpha1.AnnotationReason], Override: asked[v1alpha1.AnnotationOverride] == "true"}
	if err := checkReason(why); err != nil {
		return err
	}
	if !equality.Semantic.DeepEqual(r.Spec.Plan(), stored.Plan()) {
		if err := w.admitResize(r, why); err != nil {
			return err
		}
	}
	if asked[v1alpha1.AnnotationDelete] != "true" {
		return nil
	}
	_, err := w.Delete(r, why)
	return err
}

func (w Write) admitResize(r *v1alpha1.Rollout, why Why) error {
	batches := r.Spec.Batches
	r.Spec.Batches = w.Stored.Spec.Batches
	if _, err := rollout.ReplaceBatches(r, batches, w.Now); err != nil {
		return err
	}
	_, err := w.Resize(r, w.Stored.Spec.Plan(), w.JudgePlan, why)
	return err
}

func (w Write) admitCommand(r *v1alpha1.Rollout, command v1alpha1.Command) error {
	if len(w.Rules) > 0 && !IsStop(command.Action) {
		if err := checkReason(Why{Reason: command.Reason, Override: command.Override}); err != nil {
			return err
		}
	}
	command, err := w.Command(r, command)
	r.Spec.Commands = append(r.Spec.Commands, command)
	return err
}

func checkReason(why Why) error {
	if faults := v1alpha1.ValidateReason(why.Reason, why.Override); len(faults) > 0 {
		return faults[0]
	}
	return nil
}
