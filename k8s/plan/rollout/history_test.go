package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// resizeBy gives a replay a second batch of so many pods, and more of them if there are several numbers.
// Without an actor it is a write straight to Kubernetes.
func resizeBy(actor string, override *v1alpha1.RuleOverride, counts ...int32) event {
	return func(r *replay) {
		batches := slices.Clone(r.Spec.Batches[:1])
		for _, n := range counts {
			batches = append(batches, v1alpha1.Batch{Replicas: intstr.FromInt32(n)})
		}
		r.Spec.Batches = v1alpha1.DefaultBatches(batches)
		if actor != "" {
			SignResize(&r.Rollout, v1alpha1.Signature{Actor: actor, At: *stamp(r.now), Override: override})
		}
		r.Generation++
	}
}

// together lets several things happen between two statuses.
func together(events ...event) event {
	return func(r *replay) {
		for _, event := range events {
			event(r)
		}
	}
}

func resizesIn(status *v1alpha1.RolloutStatus) (lines []string) {
	replicas := func(batches []v1alpha1.BatchSummary) (text string) {
		for _, b := range batches {
			text += " " + b.Replicas.String()
		}
		return text
	}
	for _, entry := range status.History {
		switch {
		case entry.Action != actionResize:
		case entry.Resize == nil:
			lines = append(lines, entry.Actor)
		default:
			lines = append(lines, entry.Actor+":"+replicas(entry.Resize.Before)+" ->"+replicas(entry.Resize.After))
		}
	}
	return lines
}

func TestAResizeIsRecordedWithThePlanBeforeAndAfter(t *testing.T) {
	a, b, back := resizeBy("a", nil, 4), resizeBy("b", nil, 5, 6), resizeBy("c", nil)
	const first, second = "a: 2 100% -> 2 4 100%", "b: 2 4 100% -> 2 5 6 100%"
	for name, c := range map[string]struct {
		events []event
		want   []string
	}{
		"one, and only once":     {[]event{a, wait(1), say("pause")}, []string{first}},
		"one after another":      {[]event{a, b}, []string{first, second}},
		"two between statuses":   {[]event{together(a, b)}, []string{first, second}},
		"a command between them": {[]event{together(a, say("pause"), b)}, []string{first, second}},
		"there and back":         {[]event{together(a, back)}, []string{first, "c: 2 4 100% -> 2 100%"}},
		"one that nobody signed": {
			[]event{a, resizeBy("", nil, 7)}, []string{first, "kubernetes: 2 4 100% -> 2 7 100%"},
		},
		"that after a signed one": {
			[]event{together(a, resizeBy("", nil, 7))}, []string{first, "kubernetes: 2 4 100% -> 2 7 100%"},
		},
	} {
		if got := resizesIn(&run(c.events...).Status); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyTheLatestLongPlansAreKept(t *testing.T) {
	var events []event
	for i := range int32(5) {
		events = append(events, resizeBy(fmt.Sprint(i), nil, slices.Repeat([]int32{3 + i}, v1alpha1.MaxBatches-2)...))
	}
	got := resizesIn(&run(events...).Status)
	if len(got) != 5 || !slices.Equal(got[:3], []string{"0", "1", "2"}) ||
		!strings.HasPrefix(got[3], "3: 2 5 5") || !strings.HasSuffix(got[4], "7 7 100%") {
		t.Errorf("got %q", got)
	}
}

func TestAFullHistoryKeepsItsCreationApprovalsAndOverrides(t *testing.T) {
	override := &v1alpha1.RuleOverride{Rules: []v1alpha1.OverriddenRule{{Policy: "shop/a", Rule: "requirePlan"}}}
	underRules := see(func(o *Observation) {
		o.Rules = rules.Set{{Policy: "shop/a", Rules: v1alpha1.Rules{AllowPromote: new(false)}}}
	})
	// The pause keeps the second batch from starting.
	approval := together(say("resume"), say("pause"))
	events := []event{underRules, resizeBy("admin", override, 3), pods(2, 2), wait(30), approval}
	for i := range int32(2 * maxHistory) {
		events = append(events, resizeBy(fmt.Sprint(i), nil, 4+i))
	}
	history := run(events...).Status.History
	if len(history) != maxHistory {
		t.Fatalf("the history has %d entries", len(history))
	}
	if history[0].Action != actionCreate || history[1].Override == nil || !history[2].Approval {
		t.Errorf("it begins with %+v", history[:3])
	}
	for i, entry := range history[3:] {
		if want := fmt.Sprint(maxHistory + 3 + i); entry.Actor != want {
			t.Fatalf("entry %d is of %s, want %s", 3+i, entry.Actor, want)
		}
	}
}

func TestManyResizesBetweenTwoStatusesDoNotPushAnOverrideOut(t *testing.T) {
	override := &v1alpha1.RuleOverride{Rules: []v1alpha1.OverriddenRule{{Policy: "shop/a", Rule: "requirePlan"}}}
	underRules := see(func(o *Observation) {
		o.Rules = rules.Set{{Policy: "shop/a", Rules: v1alpha1.Rules{AllowPromote: new(false)}}}
	})
	resizes := []event{resizeBy("admin", override, 3)}
	for i := range int32(2 * maxResizes) {
		resizes = append(resizes, resizeBy("a", nil, 4+i))
	}
	status := run(underRules, together(resizes...)).Status
	if !slices.ContainsFunc(status.History, func(entry v1alpha1.HistoryEntry) bool { return entry.Override != nil }) {
		t.Errorf("no override is among %q", resizesIn(&status))
	}
}
