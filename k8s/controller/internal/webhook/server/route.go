package server

import (
	"encoding/json"
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/route"
	"tidegate.dev/tidegate/internal/gateway"
)

// admitRoute answers for an update of a route that a rollout has borrowed. It reads nothing.
func admitRoute(request *admission.Request) admission.Response {
	stored, sent := gateway.NewRoute(request.Kind.Kind), gateway.NewRoute(request.Kind.Kind)
	var options metav1.UpdateOptions
	err := errors.Join(
		json.Unmarshal(request.OldObject.Raw, stored),
		json.Unmarshal(request.Object.Raw, sent),
		json.Unmarshal(request.Options.Raw, &options),
	)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	admitted, err := route.Admit(stored, sent, options.FieldManager)
	if err != nil {
		return admission.Denied(err.Error())
	}
	return admission.PatchResponseFromRaw(driver.Encode(sent).Raw, driver.Encode(admitted).Raw)
}
