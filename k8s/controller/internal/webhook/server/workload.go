package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// admitWorkload answers for an update of a workload or of its status, from the cache alone. PlatformPolicy names the
// policy whose namespaceSelector kube-apiserver has matched, if any.
func (s *Server) admitWorkload(
	ctx context.Context, request *admission.Request, d workload.Driver, platformPolicy string,
) admission.Response {
	w, err := decodeWrite(request, d.Type)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if request.SubResource != "" {
		return patchedWorkload(request, w.Sent, intercept.AdmitStatus(w, w.Now))
	}
	scope, err := s.scopeOf(ctx, request.Namespace, platformPolicy)
	if err == nil {
		w.Rules, err = s.rulesOf(ctx, w, scope)
	}
	if err != nil {
		return policiesUnavailable(err)
	}
	w.Policy = policyOf(w, scope)
	if err := checkKnownFields(request, w); err != nil {
		return admission.Denied(err.Error())
	}
	verdict, err := intercept.Admit(w)
	if err != nil {
		return admission.Denied(err.Error())
	}
	response := patchedWorkload(request, w.Sent, verdict.Object)
	if verdict.Warning != "" {
		response = response.WithWarnings(verdict.Warning)
	}
	return response
}

func askForLastCall(request *admission.Request, d workload.Driver) admission.Response {
	w, err := decodeWrite(request, d.Type)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return patchedWorkload(request, w.Sent, intercept.CallAgain(w))
}

// policyOf goes by the workload's stored labels, or else by its new ones. So a write that drops a label together with
// its change of the template is still held to the policy.
func policyOf(w intercept.Write, scope policies.Scope) *v1alpha1.RolloutPolicy {
	if policy := scope.For(w.Stored.GetLabels()); policies.Guards(policy) {
		return policy
	}
	return scope.For(w.Sent.GetLabels())
}

// checkKnownFields refuses a change of the template that lies only in fields of a newer Kubernetes. Our types drop
// those, so it would pass for no change, and go out without gates.
func checkKnownFields(request *admission.Request, w intercept.Write) error {
	isGuarded := policies.Guards(w.Policy) || workload.HoldOf(w.Stored) != nil
	if !isGuarded || w.Manager == write.FieldManager || !driver.Equal(w.Stored.Template(), w.Sent.Template()) {
		return nil
	}
	var stored, sent struct {
		Spec struct {
			Template any `json:"template"`
		} `json:"spec"`
	}
	err := errors.Join(json.Unmarshal(request.OldObject.Raw, &stored), json.Unmarshal(request.Object.Raw, &sent))
	if err != nil || reflect.DeepEqual(stored, sent) {
		return err
	}
	return errors.New("the pod template changes only in fields that this version of Tidegate does not know, so it " +
		"cannot tell the revisions apart; change an annotation of the template too")
}
