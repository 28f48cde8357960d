package write

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func invalidEnv() error {
	cause := field.Invalid(field.NewPath("spec", "env").Index(0), "hunter2", "must be a number")
	return apierrors.NewInvalid(schema.GroupKind{Group: "apps", Kind: "Deployment"}, "web", field.ErrorList{cause})
}

func TestOnlyALostRaceIsStale(t *testing.T) {
	deployments := schema.GroupResource{Group: "apps", Resource: "deployments"}
	failedTest := apierrors.NewGenericServerResponse(
		http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", "testing value failed", 0, false,
	)
	for name, c := range map[string]struct {
		err            error
		stale, refusal bool
	}{
		"no error":           {},
		"a conflict":         {err: apierrors.NewConflict(deployments, "web", errors.New("modified")), stale: true},
		"a deleted object":   {err: fmt.Errorf("writing: %w", apierrors.NewNotFound(deployments, "web")), stale: true},
		"a failed test":      {err: failedTest, stale: true},
		"an invalid result":  {err: invalidEnv(), refusal: true},
		"a policy's denial":  {err: apierrors.NewForbidden(deployments, "web", errors.New("denied")), refusal: true},
		"an overloaded host": {err: apierrors.NewTooManyRequests("later", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			err := AsStale(c.err)
			if stale := errors.Is(err, ErrStale); stale != c.stale {
				t.Errorf("stale is %t, want %t", stale, c.stale)
			}
			if refusal := IsRefusal(err); refusal != c.refusal {
				t.Errorf("refusal is %t, want %t", refusal, c.refusal)
			}
		})
	}
}

func TestARefusalNamesTheFieldButNotItsValue(t *testing.T) {
	if got, want := WithoutValues(invalidEnv()), "spec.env[0]: Invalid value"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
