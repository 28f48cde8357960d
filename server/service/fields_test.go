package service

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestTheCausesOfKubeAPIServerAreFieldsOfTheBody(t *testing.T) {
	refused := apierrors.NewInvalid(schema.GroupKind{Kind: "Rollout"}, "r", field.ErrorList{
		field.Required(field.NewPath("spec", "batches").Index(1).Child("replicas"), ""),
		field.Forbidden(field.NewPath("spec"), "of no one field"),
		field.Forbidden(field.NewPath("metadata", "name"), "taken"),
	})
	want := &Error{Code: Invalid, Message: refused.Error(), Fields: &[]FieldError{
		{Path: "batches[1].replicas", Message: "Required value"},
		{Path: "name", Message: "Forbidden: taken"},
	}}
	if diff := cmp.Diff(want, (&Service{}).Explain(t.Context(), refused)); diff != "" {
		t.Error(diff)
	}
}
