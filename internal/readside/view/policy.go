package view

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// invalidSelector stands for a selector that kubectl has stored and that does not parse. An empty text would mean all.
const invalidSelector = "<invalid>"

// Policy shows a rollout policy.
func Policy(p *v1alpha1.RolloutPolicy) *store.RolloutPolicy {
	view := &store.RolloutPolicy{
		Namespace:         p.Namespace,
		Name:              p.Name,
		UID:               string(p.UID),
		ResourceVersion:   p.ResourceVersion,
		Generation:        p.Generation,
		Selector:          selectorText(&p.Spec.Selector),
		PlatformWide:      p.Spec.NamespaceSelector != nil,
		NamespaceSelector: selectorText(p.Spec.NamespaceSelector),
		Plan:              planWithDefaults(&p.Spec.Plan),
		OnTemplateChange:  cmp.Or(store.TemplateChangePolicy(p.Spec.OnTemplateChange), store.TemplateChangeAllow),
		Rules:             policyRules(p),
		Notify:            notifications(p.Spec.Notify),
		Workloads:         p.Status.Workloads,
		UnservedWorkloads: p.Status.UnservedWorkloads,
		Unserved:          []store.UnservedWorkload{},
		Conditions:        conditionsAt(p.Status.Conditions, p.Generation),
		CreatedAt:         p.CreationTimestamp.UTC(),
	}
	for _, w := range p.Status.Unserved {
		view.Unserved = append(view.Unserved, store.UnservedWorkload{
			Namespace: w.Namespace, Kind: store.TargetKind(w.Kind), Name: w.Name, Message: w.Message,
		})
	}
	return view
}

func notifications(stored []v1alpha1.Notification) []store.Notification {
	views := make([]store.Notification, len(stored))
	for i, notification := range stored {
		notification.Default()
		views[i] = store.Notification{
			SecretRef: store.SecretRef(notification.SecretRef),
			Format:    string(notification.Format),
			Events:    []string{},
		}
		for _, event := range notification.Events {
			views[i].Events = append(views[i].Events, string(event))
		}
	}
	return views
}

func selectorText(selector *metav1.LabelSelector) string {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return invalidSelector
	}
	return parsed.String()
}

// planWithDefaults shows a plan as the rollout of a Deployment, which takes nearly every field, would have it.
func planWithDefaults(plan *v1alpha1.RolloutPlan) store.RolloutPlan {
	// With this name, the variable in the traffic's names stays as it is.
	spec := v1alpha1.RolloutSpec{Target: v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: "{{target}}"}}
	spec.TakePlan(plan)
	spec.Batches = plan.Batches // With their selectors of nodes.
	spec.Default()
	view := store.RolloutPlan{
		Traffic:                 (*store.Traffic)(spec.Traffic),
		MaxSurge:                intOrPercent(spec.MaxSurge),
		MaxUnavailable:          intOrPercent(spec.MaxUnavailable),
		ProgressDeadlineSeconds: spec.ProgressDeadlineSeconds,
		OnFailure:               store.FailurePolicy(spec.OnFailure),
		Prewarm:                 spec.Prewarm,
		KeepWarm:                spec.KeepWarm,
	}
	for i := range spec.Batches {
		view.Batches = append(view.Batches, plannedBatch(&spec.Batches[i]))
	}
	return view
}

func plannedBatch(batch *v1alpha1.Batch) store.PlannedBatch {
	view := store.PlannedBatch{
		Replicas:     *intOrPercent(&batch.Replicas),
		NodeSelector: batch.NodeSelector,
		Weight:       batch.Weight,
		Match:        matches(batch.Match),
		Pause:        batch.Pause,
		BakeSeconds:  batch.BakeSeconds,
		Checks:       []store.PlannedCheck{},
	}
	for _, check := range batch.Checks {
		view.Checks = append(view.Checks, store.PlannedCheck{
			Name:             check.Name,
			HTTP:             (*store.HTTPCheck)(check.HTTP),
			Prometheus:       (*store.PrometheusCheck)(check.Prometheus),
			IntervalSeconds:  check.IntervalSeconds,
			TimeoutSeconds:   check.TimeoutSeconds,
			FailureThreshold: check.FailureThreshold,
		})
	}
	return view
}
