package rollout

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// News is a step in a rollout's life that people are told of.
type News struct {
	v1alpha1.HistoryEntry
	// ID is the same whenever, and by whichever replica, it is worked out.
	ID    string
	Type  string
	Event v1alpha1.NotificationEvent
}

// newsKind is what goes with an event.
type newsKind struct {
	messageType string
	// serverWide is true if the server's own address is told. Its receivers may know no other types.
	serverWide bool
	// byActor begins the message of an entry that has none, as in "Paused by ada."
	byActor string
}

var newsKinds = map[v1alpha1.NotificationEvent]newsKind{
	v1alpha1.EventStarted:          {"rollout.started", false, "Started"},
	v1alpha1.EventAwaitingApproval: {"rollout.waiting", true, ""},
	v1alpha1.EventApproved:         {"rollout.approved", false, "Approved"},
	v1alpha1.EventPaused:           {"rollout.waiting", true, "Paused"},
	v1alpha1.EventResumed:          {"rollout.resumed", false, "Resumed"},
	v1alpha1.EventPromoted:         {"rollout.promoted", false, "Promoted"},
	v1alpha1.EventFrozen:           {"rollout.frozen", false, ""},
	v1alpha1.EventBatchFailed:      {"rollout.batch_failed", true, ""},
	v1alpha1.EventAborted:          {"rollout.aborted", false, "Aborted"},
	v1alpha1.EventSucceeded:        {"rollout.succeeded", true, ""},
	v1alpha1.EventRolledBack:       {"rollout.rolled_back", true, ""},
	v1alpha1.EventFailed:           {"rollout.failed", true, ""},
	v1alpha1.EventOverride:         {"rollout.override", true, ""},
}

var (
	actionEvents = map[string]v1alpha1.NotificationEvent{
		actionStart:                    v1alpha1.EventStarted,
		actionWait:                     v1alpha1.EventAwaitingApproval,
		actionFreeze:                   v1alpha1.EventFrozen,
		actionFail:                     v1alpha1.EventBatchFailed,
		string(v1alpha1.ActionPause):   v1alpha1.EventPaused,
		string(v1alpha1.ActionResume):  v1alpha1.EventResumed,
		string(v1alpha1.ActionPromote): v1alpha1.EventPromoted,
	}
	endings = map[v1alpha1.Phase]v1alpha1.NotificationEvent{
		v1alpha1.PhaseSucceeded:  v1alpha1.EventSucceeded,
		v1alpha1.PhaseRolledBack: v1alpha1.EventRolledBack,
		v1alpha1.PhaseFailed:     v1alpha1.EventFailed,
	}
)

// IsServerWide reports whether the server's own address is told of it.
func (n News) IsServerWide() bool { return newsKinds[n.Event].serverWide }

// IsByPerson is false for a step that Tidegate has taken by itself.
func (n News) IsByPerson() bool { return n.Actor != actorController || n.Reason != "" }

// NewsAfter is AllNewsAfter with only what the server's own address is told.
func NewsAfter(rollout *v1alpha1.Rollout, told string, notBefore time.Time) (news []News) {
	return slices.DeleteFunc(AllNewsAfter(rollout, told, notBefore), func(n News) bool { return !n.IsServerWide() })
}

// AllNewsAfter returns what has followed the news with the ID told, oldest first. It leaves out what happened before
// notBefore.
func AllNewsAfter(rollout *v1alpha1.Rollout, told string, notBefore time.Time) (news []News) {
	// Entries have no number, and a full history drops its oldest. So an ID is a hash of the content, and of how
	// many entries with that content have come before. IDs are stored, so nothing may be added to that content.
	occurrences := map[string]int{}
	for i, entry := range rollout.Status.History {
		for _, next := range newsOf(&rollout.Status, i) {
			content := fmt.Sprintln(
				rollout.Namespace, rollout.Name, entry.At.Unix(), entry.Action, entry.Actor, entry.Message)
			if next.Event == v1alpha1.EventOverride {
				content += "override"
			}
			occurrences[content]++
			next.ID = fmt.Sprintf("msg_%.12x", sha256.Sum256(fmt.Append(nil, content, occurrences[content])))
			if next.ID == told {
				news = nil
			} else if !entry.At.Time.Before(notBefore) {
				news = append(news, next)
			}
		}
	}
	return news
}

// newsOf returns the news in one entry of the history. An override is news of its own, ahead of what it has allowed.
func newsOf(status *v1alpha1.RolloutStatus, index int) (all []News) {
	entry := status.History[index]
	if entry.Override != nil {
		override := newNews(entry, v1alpha1.EventOverride)
		override.Message = describeOverride(entry)
		all = append(all, override)
	}
	event := eventOf(status, index)
	if event == "" {
		return all
	}
	news := newNews(entry, event)
	if entry.Action == actionFinish {
		news.Message = status.Message
		if i := abortIndex(status); i >= 0 && event == v1alpha1.EventRolledBack {
			news.Actor, news.Reason = status.History[i].Actor, status.History[i].Reason
		}
	}
	return append(all, news)
}

func newNews(entry v1alpha1.HistoryEntry, event v1alpha1.NotificationEvent) News {
	kind := newsKinds[event]
	if entry.Message == "" && kind.byActor != "" {
		entry.Message = kind.byActor + " by " + entry.Actor + "."
	}
	return News{HistoryEntry: entry, Type: kind.messageType, Event: event}
}

// eventOf returns "" for an entry that nobody is told of.
func eventOf(status *v1alpha1.RolloutStatus, index int) v1alpha1.NotificationEvent {
	switch entry := status.History[index]; {
	case wasIgnored(entry):
		return ""
	case entry.Action == actionFinish:
		return endings[status.Phase]
	case entry.Action == string(v1alpha1.ActionResume) && entry.Approval:
		return v1alpha1.EventApproved
	case isAbort(entry) && index == abortIndex(status):
		return v1alpha1.EventAborted
	default:
		return actionEvents[entry.Action]
	}
}

// abortIndex finds the entry that has turned the rollout round, or returns -1. A deletion after the end has not.
func abortIndex(status *v1alpha1.RolloutStatus) int {
	if status.Rollback == nil || status.Rollback.Reason != v1alpha1.ReasonAborted {
		return -1
	}
	return slices.IndexFunc(status.History, isAbort)
}

func isAbort(entry v1alpha1.HistoryEntry) bool {
	return (entry.Action == string(v1alpha1.ActionAbort) || entry.Action == actionDelete) && !wasIgnored(entry)
}

func wasIgnored(entry v1alpha1.HistoryEntry) bool {
	return strings.HasPrefix(entry.Message, "Ignored:")
}

func describeOverride(entry v1alpha1.HistoryEntry) string {
	var rules []string
	for _, one := range entry.Override.Rules {
		rule := string(one.Rule)
		if one.Freeze != "" {
			rule += " (" + one.Freeze + ")"
		}
		rules = append(rules, fmt.Sprintf("rule %s of policy %s", rule, one.Policy))
	}
	return fmt.Sprintf("%s overrode %s to %s the rollout.", entry.Actor, strings.Join(rules, " and "), entry.Action)
}
