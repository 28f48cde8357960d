package server

import (
	"net/http"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/optional"
)

// patchedObject returns the answer that turns one object into another.
func patchedObject(sent, result any) admission.Response {
	return admission.PatchResponseFromRaw(driver.Encode(sent).Raw, driver.Encode(result).Raw)
}

// patchedWorkload returns the answer that turns one workload into another.
func patchedWorkload(request *admission.Request, sent, result workload.Object) admission.Response {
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
