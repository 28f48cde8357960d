package service

import (
	"context"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// retryRejected starts a rollout of the rejected template that an ended one has left in its workload, by the same plan.
// Refusal is the answer if the rollout never had to do with such a template.
func (s *Service) retryRejected(
	ctx context.Context, ended *v1alpha1.Rollout, w Write, refusal error,
) (*store.Rollout, error) {
	name, err := s.retryName(ctx, ended)
	switch {
	case err != nil:
		return nil, err
	case name == "" && ended.Spec.TemplateChange == "" && ended.Spec.RetryOf == "":
		return nil, refusal
	case name == "":
		const format = "%s does not have the template of rollout %s as its rejected one, so there is nothing to " +
			"retry; apply that template again, or retry the rollout in the workload's rejectedBy"
		return nil, refuse(Conflict, format, ended.Spec.Target, ended.Name)
	}
	spec := &v1alpha1.RolloutSpec{
		Target:   ended.Spec.Target,
		RetryOf:  ended.Name,
		Reason:   w.Reason,
		Override: w.Override,
	}
	spec.TakePlan(retryPlan(ended))
	r, err := newRollout(ctx, Ref{ended.Namespace, name}, spec, "")
	if err != nil {
		return nil, err
	}
	if policy := ended.Annotations[v1alpha1.AnnotationPolicy]; policy != "" {
		r.Annotations[v1alpha1.AnnotationPolicy] = policy
	}
	reply, _, err := s.create(ctx, r, spec, w)
	return reply, err
}

// retryPlan returns an ended rollout's plan. As an undo's does, it has the traffic that the rollout took over from one
// that it superseded.
func retryPlan(ended *v1alpha1.Rollout) *v1alpha1.RolloutPlan {
	plan := ended.Spec.Plan()
	if shifted := ended.Status.Traffic; plan.Traffic == nil && shifted != nil {
		plan.Traffic = shifted.Traffic.DeepCopy()
	}
	return plan
}

// retryName picks the name of a retry, so that a double click is a repeat of the first request.
//
// The result is the name of the rollout's latest retry if that is live, or if it has succeeded and the workload still
// has its template. Otherwise it is an unused name if the rejected template is still there, or else empty.
func (s *Service) retryName(ctx context.Context, ended *v1alpha1.Rollout) (string, error) {
	// The workload is read first. If a copy of this request has taken it by then, the series has that one's rollout.
	object, _, err := drivers.GetWorkload(ctx, s.kube, ended.Namespace, ended.Spec.Target)
	if object == nil || err != nil {
		return "", err
	}
	latest, unused, err := latestInSeries[v1alpha1.Rollout](ctx, s, ended.Namespace, func(attempt int) string {
		return driver.WithSuffix(ended.Spec.Target.Name, "retry-"+digest([]any{ended.UID, attempt})[:8])
	})
	if err != nil {
		return "", err
	}
	hold := workload.HoldOf(object)
	switch {
	case latest != nil && (!latest.Status.Phase.Ended() || hasSucceededOn(object, latest)):
		return latest.Name, nil
	case view.KeepsRejected(hold) && hold.Rollout == ended.HoldID():
		return unused, nil
	}
	return "", nil
}

// hasSucceededOn reports whether a rollout has succeeded, and the workload still has the template that it brought.
func hasSucceededOn(object workload.Object, r *v1alpha1.Rollout) bool {
	claimed, err := driver.ClaimedTemplates(r)
	return err == nil && r.Status.Phase == v1alpha1.PhaseSucceeded && driver.Equal(object.Template(), claimed.Next)
}
