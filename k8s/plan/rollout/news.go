package rollout

import (
	"crypto/sha256"
	"fmt"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// News is a step in a rollout's life that people are told of.
type News struct {
	v1alpha1.HistoryEntry
	// ID is the same whenever, and by whichever replica, it is worked out.
	ID   string
	Type string
}

var endings = map[v1alpha1.Phase]string{
	v1alpha1.PhaseSucceeded:  "rollout.succeeded",
	v1alpha1.PhaseRolledBack: "rollout.rolled_back",
	v1alpha1.PhaseFailed:     "rollout.failed",
}

// NewsAfter returns what has followed the news with the ID told, oldest first. It leaves out what happened before
// notBefore.
func NewsAfter(rollout *v1alpha1.Rollout, told string, notBefore time.Time) (news []News) {
	// Entries have no number, and a full history drops its oldest. So an ID is a hash of the content, and of how
	// many entries with that content have come before.
	occurrences := map[string]int{}
	for _, entry := range rollout.Status.History {
		next, isNews := newsOf(entry, &rollout.Status)
		if !isNews {
			continue
		}
		content := fmt.Sprintln(
			rollout.Namespace, rollout.Name, entry.At.Unix(), entry.Action, entry.Actor, entry.Message)
		occurrences[content]++
		next.ID = fmt.Sprintf("msg_%.12x", sha256.Sum256(fmt.Append(nil, content, occurrences[content])))
		if next.ID == told {
			news = nil
		} else if !entry.At.Time.Before(notBefore) {
			news = append(news, next)
		}
	}
	return news
}

func newsOf(entry v1alpha1.HistoryEntry, status *v1alpha1.RolloutStatus) (_ News, isNews bool) {
	news := News{HistoryEntry: entry}
	switch {
	case entry.Action == actionWait:
		news.Type = "rollout.waiting"
	case entry.Action == string(v1alpha1.ActionPause) && entry.Message == "":
		news.Type = "rollout.waiting"
		news.Message = "Paused by " + entry.Actor + "."
	case entry.Action == actionFail:
		news.Type = "rollout.batch_failed"
	case entry.Action == actionFinish:
		news.Type = endings[status.Phase]
		news.Message = status.Message
	default:
		return News{}, false
	}
	return news, true
}
