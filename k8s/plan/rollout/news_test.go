package rollout

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// abortedRollout has one entry of every action that is news, and some that are not.
func abortedRollout() *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	r.Status.Phase = v1alpha1.PhaseRolledBack
	r.Status.Rollback = &v1alpha1.Cause{Reason: v1alpha1.ReasonAborted}
	override := &v1alpha1.RuleOverride{Rules: []v1alpha1.OverriddenRule{{Policy: "shop/p", Rule: "freezes"}}}
	r.Status.History = []v1alpha1.HistoryEntry{
		{Action: "create", Actor: "ci", Override: override},
		{Action: "start", Actor: "tidegate", Message: "Took hold."},
		{Action: "pause", Actor: "ada", Reason: "Lunch"},
		{Action: "resume", Actor: "ada"},
		{Action: "pause", Actor: "ada"},
		{Action: "retry", Actor: "ada"},
		{Action: "wait", Actor: "tidegate", Message: "Ready."},
		{Action: "resume", Actor: "bob", Batch: new(int32(3)), Message: "Ignored: not waiting."},
		{Action: "resume", Actor: "bob", Batch: new(int32(0)), Approval: true},
		{Action: "freeze", Actor: "tidegate", Message: "Frozen."},
		{Action: "promote", Actor: "ada", Override: override},
		{Action: "fail", Actor: "tidegate", Message: "No progress."},
		{Action: "abort", Actor: "bob", Reason: "Errors"},
		{Action: "pause", Actor: "ada", Message: "Ignored: rolling back."},
		{Action: "finish", Actor: "tidegate", Message: "RolledBack: Aborted by bob."},
		{Action: "delete", Actor: "ada", Override: override},
	}
	for i := range r.Status.History {
		r.Status.History[i].At = metav1.Unix(1_800_000_000, 0)
	}
	return r
}

func TestEachEntryGivesItsNewsOnce(t *testing.T) {
	r := abortedRollout()
	var got []string
	for told := ""; len(AllNewsAfter(r, told, time.Time{})) > 0; {
		next := AllNewsAfter(r, told, time.Time{})[0]
		got = append(got, string(next.Event)+" "+next.Actor+" "+next.Reason)
		told = next.ID
	}
	want := []string{
		"Override ci ", "Started tidegate ", "Paused ada Lunch", "Resumed ada ", "Paused ada ",
		"AwaitingApproval tidegate ", "Approved bob ", "Frozen tidegate ", "Override ada ", "Promoted ada ",
		"BatchFailed tidegate ", "Aborted bob Errors", "RolledBack bob Errors", "Override ada ",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The IDs are those that the first release gives this history.
func TestTheServerWideNewsKeepsItsTypesAndIDs(t *testing.T) {
	var got []string
	for _, news := range NewsAfter(abortedRollout(), "", time.Time{}) {
		if news.Event != v1alpha1.EventOverride {
			got = append(got, news.Type+" "+news.ID)
		}
	}
	want := []string{
		"rollout.waiting msg_ceccd726df02fe40369dd8df",
		"rollout.waiting msg_37d8f679dd8ab2f86225c8cf",
		"rollout.waiting msg_d3046bf22d45b96d052a36c3",
		"rollout.batch_failed msg_15e00c1e965ab4d197d8d3d4",
		"rollout.rolled_back msg_a279fe61dbcac537a7206bf6",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEveryEventHasAType(t *testing.T) {
	for _, event := range v1alpha1.NotificationEvents() {
		if newsKinds[event].messageType == "" {
			t.Errorf("%s has none", event)
		}
	}
}
