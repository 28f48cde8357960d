package rollout

import (
	"fmt"
	"slices"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Event is a history entry as a Kubernetes Event.
type Event struct {
	Warning         bool
	Reason, Message string
}

var eventReasons = map[string]string{
	actionResize:                   "Resized",
	actionDelete:                   "Deleted",
	actionStart:                    "Started",
	actionWait:                     v1alpha1.ReasonAwaitingApproval,
	actionFreeze:                   v1alpha1.ReasonFrozen,
	actionFail:                     "BatchFailed",
	actionRollBack:                 "RollingBack",
	string(v1alpha1.ActionPause):   "Paused",
	string(v1alpha1.ActionResume):  "Resumed",
	string(v1alpha1.ActionPromote): "Promoted",
	string(v1alpha1.ActionRetry):   "Retried",
	string(v1alpha1.ActionAbort):   "Aborted",
}

// Events returns an event for each entry that after's history has gained over before's.
func Events(before, after *v1alpha1.RolloutStatus) []Event {
	var events []Event
	for _, entry := range gained(before.History, after.History) {
		event := Event{Reason: eventReasons[entry.Action], Message: entry.Message, Warning: entry.Action == actionFail}
		switch {
		case entry.Override != nil:
			message := fmt.Sprintf("%s by %s, past %s: %s",
				entry.Action, entry.Actor, rules.Describe(entry.Override), entry.Reason)
			event = Event{Reason: "Overridden", Message: message, Warning: true}
		case entry.Action == actionCreate:
			continue
		case entry.Action == actionFinish:
			event = Event{
				Reason:  string(after.Phase),
				Message: after.Message,
				Warning: after.Phase == v1alpha1.PhaseFailed,
			}
		case entry.Actor != actorController && entry.Message != "":
			event = Event{
				Reason:  "CommandIgnored",
				Message: entry.Action + " by " + entry.Actor + ". " + entry.Message,
				Warning: true,
			}
		case entry.Actor != actorController || entry.Message == "":
			event.Message = event.Reason + " by " + entry.Actor + "."
		}
		events = append(events, event)
	}
	return events
}

// Overrides returns the entries with an override that after's history has gained over before's.
func Overrides(before, after *v1alpha1.RolloutStatus) []v1alpha1.HistoryEntry {
	isOrdinary := func(entry v1alpha1.HistoryEntry) bool { return entry.Override == nil }
	return slices.DeleteFunc(slices.Clone(gained(before.History, after.History)), isOrdinary)
}

func gained(before, after []v1alpha1.HistoryEntry) []v1alpha1.HistoryEntry {
	if len(after) < maxHistory || len(before) == 0 {
		return after[min(len(before), len(after)):]
	}
	// A full history has dropped entries, so the place is found by content.
	last := before[len(before)-1]
	for i, entry := range slices.Backward(after) {
		if entry.At.Equal(&last.At) && entry.Action == last.Action && entry.Actor == last.Actor {
			return after[i+1:]
		}
	}
	return nil
}
