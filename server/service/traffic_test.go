package service

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestAnUndoKeepsTheTrafficUnlessItSaysOtherwise(t *testing.T) {
	route := v1alpha1.Traffic{HTTPRoute: "web", Service: "web", DrainSeconds: 3}
	own := &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Traffic: &route}}
	heir := &v1alpha1.Rollout{Status: v1alpha1.RolloutStatus{Traffic: &v1alpha1.TrafficStatus{Traffic: route}}}
	kept := &TrafficInput{HTTPRoute: "web", Service: "web", DrainSeconds: new(int32(3))}
	other := &TrafficInput{GRPCRoute: "rpc", Service: "rpc"}
	for name, c := range map[string]struct {
		undone      *v1alpha1.Rollout
		given, want *TrafficInput
	}{
		"its own":       {own, nil, kept},
		"inherited":     {heir, nil, kept},
		"another route": {own, other, other},
		"an empty one":  {own, &TrafficInput{}, nil},
		"it had none":   {&v1alpha1.Rollout{}, nil, nil},
	} {
		c.undone.Spec.Default()
		if diff := cmp.Diff(c.want, undoInput(c.undone, PlanInput{Traffic: c.given}).Traffic); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}

func TestARetryKeepsTheTrafficThatWasInherited(t *testing.T) {
	own := &v1alpha1.Traffic{HTTPRoute: "web", Service: "web", DrainSeconds: 3}
	shifted := &v1alpha1.TrafficStatus{Traffic: v1alpha1.Traffic{GRPCRoute: "rpc", Service: "rpc", DrainSeconds: 5}}
	for name, c := range map[string]struct {
		inSpec   *v1alpha1.Traffic
		inStatus *v1alpha1.TrafficStatus
		want     *v1alpha1.Traffic
	}{
		"its own":     {own, shifted, own},
		"inherited":   {nil, shifted, &shifted.Traffic},
		"it had none": {nil, nil, nil},
	} {
		var ended v1alpha1.Rollout
		ended.Spec.Traffic = c.inSpec
		ended.Status.Traffic = c.inStatus
		if diff := cmp.Diff(c.want, retryPlan(&ended).Traffic); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}
