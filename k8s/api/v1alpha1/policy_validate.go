package v1alpha1

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/kind"
)

// Validate checks a policy that is to be stored in a namespace. Paths are relative to the spec.
func (s *RolloutPolicySpec) Validate(namespace, systemNamespace string) field.ErrorList {
	errs := s.ValidateScope(namespace, systemNamespace)
	errs = append(errs, s.Plan.Validate()...)
	errs = append(errs, s.ValidateRules()...)
	errs = append(errs, validateNotifications(field.NewPath("notify"), s.Notify)...)
	choices := []TemplateChangePolicy{TemplateChangeAllow, TemplateChangeRefuse, TemplateChangeRollout}
	if s.OnTemplateChange != "" && !slices.Contains(choices, s.OnTemplateChange) {
		errs = append(errs, field.NotSupported(field.NewPath("onTemplateChange"), s.OnTemplateChange, choices))
	}
	return errs
}

// ValidateScope checks the selectors. A policy that fails this selects nothing.
func (s *RolloutPolicySpec) ValidateScope(namespace, systemNamespace string) field.ErrorList {
	workloads := field.NewPath("selector")
	namespaces := field.NewPath("namespaceSelector")
	errs := validateSelector(workloads, &s.Selector)
	errs = append(errs, validateSelector(namespaces, s.NamespaceSelector)...)
	switch platformWide := s.NamespaceSelector != nil; {
	case platformWide && namespace != systemNamespace:
		detail := fmt.Sprintf("only a policy in namespace %s may reach other namespaces", systemNamespace)
		errs = append(errs, field.Forbidden(namespaces, detail))
	case !platformWide && namespace == systemNamespace:
		// Tidegate could not be mended while it is down.
		const detail = "no policy covers Tidegate's own namespace, so say which namespaces this one does"
		errs = append(errs, field.Required(namespaces, detail))
	case namespace == metav1.NamespaceSystem:
		errs = append(errs, field.Forbidden(workloads, "no policy covers kube-system"))
	}
	return errs
}

// Validate checks a plan. Its paths begin with "plan".
func (p *RolloutPlan) Validate() field.ErrorList {
	// A Deployment takes every field of a plan but the selectors of nodes.
	spec := RolloutSpec{Target: Target{Kind: KindDeployment, Name: "any"}, Restart: true}
	spec.TakePlan(p)
	spec.Default()
	errs := spec.Validate()
	for i := range p.Batches {
		path := field.NewPath("batches").Index(i).Child("nodeSelector")
		errs = append(errs, validateNodeSelector(path, p.Batches[i].NodeSelector)...)
	}
	for _, err := range errs {
		err.Field = "plan." + err.Field
	}
	return errs
}

// TakePlan copies a plan's batches into the spec, and each other field that the spec leaves out and its kind of target
// takes. Call it before Default.
func (s *RolloutSpec) TakePlan(plan *RolloutPlan) {
	plan = plan.DeepCopy()
	targetKind := s.Target.facts()
	s.Batches = plan.Batches
	if !targetKind.PicksNodes {
		for i := range s.Batches {
			s.Batches[i].NodeSelector = nil
		}
	}
	if targetKind.ShiftsTraffic {
		s.Traffic = cmp.Or(s.Traffic, plan.Traffic.For(s.Target))
	} else {
		dropWeights(s.Batches)
	}
	s.ProgressDeadlineSeconds = cmp.Or(s.ProgressDeadlineSeconds, plan.ProgressDeadlineSeconds)
	s.OnFailure = cmp.Or(s.OnFailure, plan.OnFailure)
	// The budgets go as a pair: one of each could make two zeros.
	if s.MaxSurge == nil && s.MaxUnavailable == nil && !targetKind.Budgets.OneAtATime {
		s.MaxSurge = plan.MaxSurge
		s.MaxUnavailable = plan.MaxUnavailable
		s.fitBudgets(targetKind.Budgets)
	}
	if targetKind.WarmRollouts {
		s.Prewarm = s.Prewarm || plan.Prewarm
		s.KeepWarm = cmp.Or(s.KeepWarm, plan.KeepWarm)
	}
}

// fitBudgets turns a plan's budgets into the nearest that a kind takes.
func (s *RolloutSpec) fitBudgets(limits kind.Budgets) {
	if limits.NoSurge {
		s.MaxSurge = nil
	}
	if given := s.MaxUnavailable; limits.NeedsUnavailable && given != nil &&
		strings.TrimSuffix(given.String(), "%") == "0" {
		s.MaxUnavailable = new(intstr.FromInt32(1))
	}
}

// FillFromPlan is TakePlan for a spec that keeps its own batches.
func (s *RolloutSpec) FillFromPlan(plan *RolloutPlan) {
	own := s.Batches
	s.TakePlan(plan)
	s.Batches = own
}

// Plan returns the fields of the spec that say how its change goes out.
func (s *RolloutSpec) Plan() *RolloutPlan {
	plan := RolloutPlan{
		Batches:                 s.Batches,
		Traffic:                 s.Traffic,
		MaxSurge:                s.MaxSurge,
		MaxUnavailable:          s.MaxUnavailable,
		ProgressDeadlineSeconds: s.ProgressDeadlineSeconds,
		OnFailure:               s.OnFailure,
		Prewarm:                 s.Prewarm,
		KeepWarm:                s.KeepWarm,
	}
	return plan.DeepCopy()
}

// SetPlan is the reverse of Plan. The spec shares the plan's memory afterwards.
func (s *RolloutSpec) SetPlan(plan *RolloutPlan) {
	s.Batches = plan.Batches
	s.Traffic = plan.Traffic
	s.MaxSurge = plan.MaxSurge
	s.MaxUnavailable = plan.MaxUnavailable
	s.ProgressDeadlineSeconds = plan.ProgressDeadlineSeconds
	s.OnFailure = plan.OnFailure
	s.Prewarm = plan.Prewarm
	s.KeepWarm = plan.KeepWarm
}
