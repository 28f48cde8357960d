package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/optional"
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
		return patched(request, w.Sent, intercept.AdmitStatus(w, w.Now))
	}
	scope, err := s.scopeOf(ctx, request.Namespace, platformPolicy)
	if err == nil {
		w.Rules, err = s.rulesOf(ctx, w, scope)
	}
	if err != nil {
		return admission.Errored(http.StatusServiceUnavailable, fmt.Errorf("reading RolloutPolicies: %w", err))
	}
	w.Policy = policyOf(w, scope)
	if err := checkKnownFields(request, w); err != nil {
		return admission.Denied(err.Error())
	}
	verdict, err := intercept.Admit(w)
	if err != nil {
		return admission.Denied(err.Error())
	}
	response := patched(request, w.Sent, verdict.Object)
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
	return patched(request, w.Sent, intercept.CallAgain(w))
}

// decodeUpdate fills in an update's two objects, and returns its field manager.
func decodeUpdate(request *admission.Request, stored, sent any) (manager string, err error) {
	var options metav1.UpdateOptions
	err = errors.Join(
		json.Unmarshal(request.OldObject.Raw, stored),
		json.Unmarshal(request.Object.Raw, sent),
		json.Unmarshal(request.Options.Raw, &options),
	)
	return options.FieldManager, err
}

func decodeWrite(request *admission.Request, kind workload.Type) (intercept.Write, error) {
	stored, sent := kind.New(), kind.New()
	manager, err := decodeUpdate(request, stored, sent)
	return intercept.Write{
		Kind:    v1alpha1.TargetKind(request.Kind.Kind),
		Type:    kind,
		Stored:  kind.Wrap(stored),
		Sent:    kind.Wrap(sent),
		User:    request.UserInfo.Username,
		Manager: manager,
		Now:     time.Now(),
	}, err
}

// policyOf goes by the workload's stored labels, or else by its new ones. So a write that drops a label together with
// its change of the template is still held to the policy.
func policyOf(w intercept.Write, scope policies.Scope) *v1alpha1.RolloutPolicy {
	if policy := scope.For(w.Stored.GetLabels()); policies.Guards(policy) {
		return policy
	}
	return scope.For(w.Sent.GetLabels())
}

// scopeOf returns the policies of a namespace. PlatformPolicy is among them, if it is given: kube-apiserver has matched
// it, and knows the namespace's labels better than the cache does.
func (s *Server) scopeOf(ctx context.Context, namespace, platformPolicy string) (policies.Scope, error) {
	scope, err := policies.Load(ctx, s.cache, namespace, s.endpoint.SystemNamespace)
	if err != nil || platformPolicy == "" {
		return scope, err
	}
	var matched v1alpha1.RolloutPolicy
	err = s.cache.Get(ctx, client.ObjectKey{Namespace: s.endpoint.SystemNamespace, Name: platformPolicy}, &matched)
	if err != nil || !policies.IsInForce(&matched, s.endpoint.SystemNamespace) {
		return scope, client.IgnoreNotFound(err)
	}
	return scope.With(&matched), nil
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

// patched returns the answer that turns one workload into another.
func patched(request *admission.Request, sent, result workload.Object) admission.Response {
	var operations []jsonpatch.Operation
	if owners := result.GetManagedFields(); !driver.Equal(owners, sent.GetManagedFields()) {
		operations = append(operations, jsonpatch.NewOperation("add", "/metadata/managedFields", owners))
	}
	// The entries would be most of the work of the diff.
	sent.SetManagedFields(nil)
	result.SetManagedFields(nil)
	changes, err := jsonpatch.CreatePatch(driver.Encode(sent.Unwrap()).Raw, driver.Encode(result.Unwrap()).Raw)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if _, isCustom := sent.Unwrap().(optional.Kind); isCustom && slices.ContainsFunc(changes, isInTemplate) {
		filling, err := fillTemplate(request, sent)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		operations = append(operations, filling...)
	}
	return admission.Patched("", append(operations, changes...)...)
}

// fillTemplate adds the empty objects that our types always have, such as a container's resources. A custom resource
// has only what was written, and a change inside one of those would find no parent.
func fillTemplate(request *admission.Request, sent workload.Object) ([]jsonpatch.Operation, error) {
	operations, err := jsonpatch.CreatePatch(request.Object.Raw, driver.Encode(sent.Unwrap()).Raw)
	isOther := func(operation jsonpatch.Operation) bool {
		return operation.Operation != "add" || !isInTemplate(operation)
	}
	return slices.DeleteFunc(operations, isOther), err
}

func isInTemplate(operation jsonpatch.Operation) bool {
	return strings.HasPrefix(operation.Path, "/spec/template/")
}
