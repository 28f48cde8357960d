package simulation

import (
	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/internal/driver/deployment"
	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// setImage is `kubectl set image` under a policy with that plan. It returns the rollout that this starts, if any.
func (h *trafficHistory) setImage(image string, plan *v1alpha1.RolloutPlan) *rolloutRun {
	kind := deployment.New().Type
	sent := h.deployment().DeepCopy()
	sent.Spec.Template.Spec.Containers[0].Image = image
	policy := &v1alpha1.RolloutPolicy{}
	policy.Spec = v1alpha1.RolloutPolicySpec{Plan: *plan, OnTemplateChange: v1alpha1.TemplateChangeRollout}
	w := intercept.Write{
		Kind:   v1alpha1.KindDeployment,
		Type:   kind,
		Stored: kind.Wrap(h.deployment()),
		Sent:   kind.Wrap(sent),
		Policy: policy,
		Now:    h.store.now,
	}
	verdict, err := intercept.Admit(w)
	if err == nil && h.chance(85) {
		w.Sent = verdict.Object
		w.Sent = intercept.CallAgain(w)
		verdict, err = intercept.Admit(w)
	}
	if err != nil {
		return nil // The plan does not fit the size.
	}
	h.store.update(verdict.Object.Unwrap().(*appsv1.Deployment))
	r := intercept.RolloutFor(v1alpha1.KindDeployment, h.deployment())
	if r == nil || h.store.find(r) != nil {
		return nil
	}
	return h.createRollout(r, h.checkStatus)
}
