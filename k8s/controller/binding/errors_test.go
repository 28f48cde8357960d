package binding

import (
	"context"
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

func TestAMembersErrorsAreSorted(t *testing.T) {
	const value = "s3cr3t"
	internal := func(message string) error { return apierrors.NewInternalError(errors.New(message)) }
	for _, c := range []struct {
		err        error
		wantReason string
		wantProbe  bool
	}{
		{member.ErrUnfitKind, plan.ReasonInvalid, false},
		{member.ErrUnknownKind, plan.ReasonApplyFailed, false},
		{context.DeadlineExceeded, plan.ReasonApplyFailed, true},
		{apierrors.NewUnauthorized(""), plan.ReasonApplyFailed, true},
		{apierrors.NewServiceUnavailable(""), plan.ReasonApplyFailed, true},
		{apierrors.NewForbidden(schema.GroupResource{}, "web", errors.New("quota")), plan.ReasonApplyFailed, false},
		{apierrors.NewBadRequest("a webhook denied the request"), plan.ReasonApplyFailed, false},
		{apierrors.NewBadRequest("it makes no sense"), plan.ReasonInvalid, false},
		{internal(malformed + ": " + value), plan.ReasonInvalid, false},
		{internal(mistyped + " (web): .spec.replicas: expected numeric, got " + value), plan.ReasonInvalid, false},
	} {
		got := obstacleFor(v1alpha1.PlacedObject{Kind: "Deployment", Name: "web"}, c.err)
		if got.Reason != c.wantReason || strings.Contains(got.Message, value) {
			t.Errorf("%v: got %#v, want %s with no value", c.err, got, c.wantReason)
		}
		if probe := suggestsOutage(c.err); probe != c.wantProbe {
			t.Errorf("%v: suggestsOutage is %t", c.err, probe)
		}
	}
}
