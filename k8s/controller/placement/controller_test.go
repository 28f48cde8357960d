package placement

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

func newFleet() *plan.Fleet {
	return plan.NewFleet(&v1alpha1.Placement{ObjectMeta: metav1.ObjectMeta{Name: "web"}}, time.Time{})
}

func TestWhenAPlacementNeedsWrites(t *testing.T) {
	binding := []*v1alpha1.Binding{{}}
	current := neededRevisions(newFleet())
	for name, c := range map[string]struct {
		step          plan.Step
		stored        sets.Set[string]
		deleted, want bool
	}{
		"idle":                  {stored: current},
		"a binding to write":    {stored: current, step: plan.Step{Write: binding}, want: true},
		"a binding to release":  {stored: current, step: plan.Step{Release: binding}, want: true},
		"after a restart":       {want: true},
		"a revision to delete":  {stored: current.Clone().Insert("web-old"), want: true},
		"the placement deleted": {stored: current, deleted: true, want: true},
	} {
		fleet := newFleet()
		if c.deleted {
			fleet.DeletionTimestamp = &metav1.Time{}
		}
		if got := needsWrites(fleet, &c.step, c.stored); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestARevisionIsNeededWhileAClusterMayRunIt(t *testing.T) {
	fleet := newFleet()
	fleet.Bindings = make([]v1alpha1.Binding, 2)
	fleet.Bindings[0].Spec.Revision = "assigned"
	fleet.Bindings[0].Status.Sent.Revision = "sent"
	want := sets.New("web-"+fleet.Stable.Hash, "web-assigned", "web-sent")
	if got := neededRevisions(fleet); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyARefusedWriteLosesItsTurn(t *testing.T) {
	var resource schema.GroupResource
	for _, c := range []struct {
		err                    error
		wantRefused, wantRetry bool
	}{
		{nil, false, false},
		{apierrors.NewConflict(resource, "web.eu", errors.New("stale")), false, false},
		{apierrors.NewAlreadyExists(resource, "web.eu"), false, false},
		{apierrors.NewForbidden(resource, "web.eu", errors.New("a policy")), true, true},
		{errors.New("no answer"), false, true},
	} {
		failed := writeFailures{refused: map[string]string{}}
		failed.record("eu", c.err)
		if (failed.refused["eu"] != "") != c.wantRefused || (failed.err != nil) != c.wantRetry {
			t.Errorf("%v: got %+v", c.err, failed)
		}
	}
}
