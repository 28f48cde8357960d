package binding

import (
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

func watchShows(object *unstructured.Unstructured) cachedLookup {
	return func(member.Ref) (*unstructured.Unstructured, bool, error) { return object, true, nil }
}

func TestHowLongAFailureLasts(t *testing.T) {
	for name, c := range map[string]struct {
		reason              string
		after               time.Duration
		objectGone, newSpec bool
		wantLasts           bool
	}{
		"a refusal, at once":             {reason: plan.ReasonApplyFailed, wantLasts: true},
		"a refusal, after the backoff":   {reason: plan.ReasonApplyFailed, after: firstRetry},
		"a conflict, much later":         {reason: plan.ReasonConflict, after: time.Hour, wantLasts: true},
		"a conflict whose object goes":   {reason: plan.ReasonConflict, objectGone: true},
		"a bad manifest, much later":     {reason: plan.ReasonInvalid, after: time.Hour, wantLasts: true},
		"a bad manifest, and a new spec": {reason: plan.ReasonInvalid, newSpec: true},
		"objects that are not ready":     {reason: plan.ReasonStarting},
	} {
		b, object := applied(t)
		var s state
		s.resetIfChanged(b, nil)
		s.recordResult(&plan.Obstacle{Reason: c.reason}, []*managedObject{object}, now)
		if c.objectGone {
			object.live = nil
		}
		if c.newSpec {
			b.Generation++
		}

		s.resetIfChanged(b, nil)
		failure := s.lastingFailure(now.Add(c.after), watchShows(object.live))
		if (failure != nil) != c.wantLasts {
			t.Errorf("%s: got %#v", name, failure)
		}
	}
}

func TestTheBackoffDoublesUntilATrySucceeds(t *testing.T) {
	refused := &plan.Obstacle{Reason: plan.ReasonApplyFailed}
	var s state
	for i, c := range []struct {
		result      error
		wantSeconds int
	}{
		{refused, 1}, {refused, 2}, {errors.New("the hub is down"), 0}, {refused, 4}, {refused, 8}, {refused, 16},
		{refused, 32}, {refused, 60}, {refused, 60}, {nil, 0}, {refused, 1},
	} {
		retryAt := s.recordResult(c.result, nil, now)
		if got := int(max(retryAt.Sub(now), 0).Seconds()); got != c.wantSeconds {
			t.Errorf("try %d: the next is in %d seconds, want %d", i, got, c.wantSeconds)
		}
	}
}
