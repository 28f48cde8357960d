package server

import (
	"context"
	"net/http"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// holdWorkloadToRules refuses an update that would take a workload out of its rules. kube-apiserver sends one that has
// Tidegate's field manager only if its user may not bypass them.
func (s *Server) holdWorkloadToRules(
	ctx context.Context, request *admission.Request, d workload.Driver, platformPolicy string,
) admission.Response {
	w, err := decodeWrite(request, d.Type)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	scope, err := s.scopeOf(ctx, request.Namespace, platformPolicy)
	if err == nil {
		w.Rules, err = s.rulesOf(ctx, w, scope)
	}
	if err != nil {
		return policiesUnavailable(err)
	}
	switch {
	case len(w.Rules) == 0:
		return admission.Allowed("")
	case w.Manager == write.FieldManager:
		return deniedBy(&w.Rules[0], "only Tidegate and the cluster's administrators may use its field manager")
	case bringsHold(w):
		return deniedBy(
			&w.Rules[0],
			"only Tidegate sets the labels "+v1alpha1.LabelHold+" and "+v1alpha1.LabelIntercept,
		)
	}
	after := scope.Matching(w.Sent.GetLabels())
	for _, policy := range scope.Matching(w.Stored.GetLabels()) {
		isShed := rules.Has(policy) && !slices.Contains(after, policy)
		if isShed && !s.mayUpdatePolicy(ctx, request, policies.Key(policy)) {
			return deniedBy(&rules.Of(policy)[0], "these labels would take the workload out of the policy, "+
				"which only an admin of namespace "+policy.Namespace+" may do")
		}
	}
	return admission.Allowed("")
}

// rulesOf returns the rules of a workload by its stored labels and its new ones, and those of its live rollout.
func (s *Server) rulesOf(ctx context.Context, w intercept.Write, scope policies.Scope) (rules.Set, error) {
	set := scope.Rules(w.Stored.GetLabels()).With(scope.Rules(w.Sent.GetLabels()))
	held, err := drivers.RulesOfHold(ctx, s.cache, w.Stored.Unwrap())
	return set.With(held), err
}

// bringsHold reports whether a write sets a label of a hold. A forged hold could pass any template off as the
// stable one.
func bringsHold(w intercept.Write) bool {
	return slices.ContainsFunc([]string{v1alpha1.LabelHold, v1alpha1.LabelIntercept}, func(key string) bool {
		sent, isSet := w.Sent.GetLabels()[key]
		stored, wasSet := w.Stored.GetLabels()[key]
		return isSet && (!wasSet || sent != stored)
	})
}

func deniedBy(applied *v1alpha1.AppliedRules, detail string) admission.Response {
	return admission.Denied(rules.AgainstAll(applied, detail).Error())
}
