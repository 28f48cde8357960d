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

// NewsAfter returns what has followed the news with the ID told, oldest first. It leaves out what happened before notBefore.
func NewsAfter(rollout *v1alpha1.Rollout, told string, notBefore time.Time) (news []News) {
	// Entries have no number, and a full history drops its oldest. So they go by content, and twins by their order.
	twins := map[string]int{}
	for _, entry := range rollout.Status.History {
		next := News{HistoryEntry: entry}
		switch {
		case entry.Action == actionWait:
			next.Type = "rollout.waiting"
		case entry.Action == string(v1alpha1.ActionPause) && entry.Message == "":
			next.Type, next.Message = "rollout.waiting", "Paused by "+entry.Actor+"."
		case entry.Action == actionFail:
			next.Type = "rollout.batch_failed"
		case entry.Action == actionFinish:
			next.Type, next.Message = endings[rollout.Status.Phase], rollout.Status.Message
		default:
			continue
		}
		content := fmt.Sprintln(
			rollout.Namespace,
			rollout.Name,
			entry.At.Unix(),
			entry.Action,
			entry.Actor,
			entry.Message,
		)
		twins[content]++
		if next.ID = fmt.Sprintf(
			"msg_%.12x",
			sha256.Sum256(fmt.Append(nil, content, twins[content])),
		); next.ID == told {
			news = nil
		} else if !entry.At.Time.Before(
			notBefore,
		) {
			news = append(news, next)
		}
	}
	return news
}
