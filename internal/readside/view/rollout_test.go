package view

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

var now = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// secret stands for an env value, which no view may hold.
const secret = "hunter2"

type observed rollout.Observation

func (o *observed) Observe() *rollout.Observation { return (*rollout.Observation)(o) }
func (o *observed) Change() driver.Change         { return driver.Change{} }

func rollingRollout() *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{
		Spec: v1alpha1.RolloutSpec{
			Target: v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: "web"},
			Images: map[string]string{"app": "web:2"},
		},
		Status: v1alpha1.RolloutStatus{Phase: v1alpha1.PhaseRolling, Replicas: 20, UpdatedReplicas: 1},
	}
	r.Spec.Default()
	return r
}

func TestARolloutsCounts(t *testing.T) {
	crashing := &observed{Size: 20, Updated: 12, Ready: 8}
	for i := range 12 {
		trouble := rollout.Trouble{Pod: fmt.Sprint("web-", i), Updated: true, Cause: "CrashLoopBackOff"}
		crashing.Troubles = append(crashing.Troubles, trouble)
	}
	type counts struct{ Replicas, Updated, Failing, Named int32 }
	for _, c := range []struct {
		name    string
		decided bool
		target  Target
		want    counts
	}{
		{"are the status' if the target was not read", false, nil, counts{20, 1, 0, 0}},
		{"are the target's if it was read", false, &observed{Size: 30, Updated: 7}, counts{30, 7, 0, 0}},
		{"name only some failing pods", false, crashing, counts{20, 12, 12, maxFailingPods}},
		{"stand still once the outcome is decided", true, crashing, counts{20, 1, 0, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := rollingRollout()
			if c.decided {
				r.Status.Phase = v1alpha1.PhaseSucceeded
				r.Status.Outcome = &v1alpha1.Outcome{}
			}
			got := Rollout(r, c.target, now)
			named := int32(len(got.Failing))
			wantEqual(t, c.want, counts{got.Replicas, got.UpdatedReplicas, got.FailingReplicas, named})
		})
	}
}

func TestARolloutShowsACommandBeforeTheControllerHasRecordedIt(t *testing.T) {
	r := rollingRollout()
	r.Spec.Commands = []v1alpha1.Command{{Action: v1alpha1.ActionPause, Actor: "ci"}}
	stored := r.DeepCopy()
	wantEqual(t, store.PhasePaused, Rollout(r, nil, now).Phase)
	wantEqual(t, stored, r)
}

func TestARolloutHidesItsPatch(t *testing.T) {
	r := rollingRollout()
	r.Spec.Patch = &runtime.RawExtension{Raw: []byte(`{"metadata":{"annotations":{"token":"` + secret + `"}}}`)}
	got := Rollout(r, nil, now)
	wantEqual(t, true, got.HasPatch)
	wantFitToShow(t, got)
}

func TestABatchShowsItsBakeAndEachChecksOwnRun(t *testing.T) {
	plan := &v1alpha1.Batch{
		Replicas:    intstr.FromString("50%"),
		BakeSeconds: 60,
		Checks:      []v1alpha1.Check{{Name: "errors"}, {Name: "latency"}},
	}
	at := metav1.NewMicroTime(now)
	record := &v1alpha1.BatchStatus{
		BakeStartedAt: &at,
		Checks:        []v1alpha1.CheckStatus{{Name: "latency", Verdict: v1alpha1.VerdictFailed, At: at, Failures: 2}},
	}
	wantEqual(t, store.Batch{
		Approvals:   []store.Approval{},
		Replicas:    store.IntOrPercent{Value: 50, Percent: true},
		BakeSeconds: 60,
		BakeEndsAt:  new(now.Add(time.Minute)),
		Checks: []store.Check{
			{Name: "errors"},
			{Name: "latency", Verdict: store.VerdictFailed, At: &now, Failures: 2},
		},
	}, batch(plan, record))
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// wantFitToShow fails for a view whose JSON has the secret, or a null in place of a list or a map.
func wantFitToShow(t *testing.T, view any) {
	t.Helper()
	text, err := json.Marshal(view)
	if err != nil || strings.Contains(string(text), secret) || strings.Contains(string(text), ":null") {
		t.Errorf("got %s, %v", text, err)
	}
}
