package server

import (
	"encoding/json"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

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

// decodeBoth returns nil for the one of the two that a create or a deletion lacks.
func decodeBoth[T any](request *admission.Request) (stored, sent *T, err error) {
	if request.Operation != admissionv1.Create {
		stored = new(T)
		err = json.Unmarshal(request.OldObject.Raw, stored)
	}
	if request.Operation != admissionv1.Delete {
		sent = new(T)
		err = errors.Join(err, json.Unmarshal(request.Object.Raw, sent))
	}
	return stored, sent, err
}
