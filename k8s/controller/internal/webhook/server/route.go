package server

import (
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/driver/route"
	"tidegate.dev/tidegate/internal/gateway"
)

// admitRoute answers for an update of a route that a rollout has borrowed. It reads nothing.
func admitRoute(request *admission.Request) admission.Response {
	stored, sent := gateway.NewRoute(request.Kind.Kind), gateway.NewRoute(request.Kind.Kind)
	manager, err := decodeUpdate(request, stored, sent)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	admitted, err := route.Admit(stored, sent, manager)
	if err != nil {
		return admission.Denied(err.Error())
	}
	return patchedObject(sent, admitted)
}
