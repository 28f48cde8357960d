package rollout

import (
	"context"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// eventBytes is the most that kube-apiserver takes in an Event's note.
const eventBytes = 1024

// news is what a status has gained that is reported elsewhere too.
type news struct {
	milestones []plan.Event
	overrides  []v1alpha1.HistoryEntry
}

func newsBetween(before, after *v1alpha1.RolloutStatus) news {
	return news{milestones: plan.Events(before, after), overrides: plan.Overrides(before, after)}
}

// report emits an Event for each milestone of a rollout or a group, and puts each override into the audit log. The API
// logs its own overrides too, but not one that came with kubectl.
func (c *environment) report(ctx context.Context, object client.Object, n news) {
	for _, event := range n.milestones {
		kind := corev1.EventTypeNormal
		if event.Warning {
			kind = corev1.EventTypeWarning
		}
		note := strings.ToValidUTF8(event.Message[:min(len(event.Message), eventBytes)], "")
		c.events.Eventf(object, nil, kind, event.Reason, "Rollout", "%s", note)
	}
	for _, entry := range n.overrides {
		slog.InfoContext(ctx, "Audit", "subject", entry.Actor, "operation", "recordOverride",
			"namespace", object.GetNamespace(), "name", object.GetName(), "action", entry.Action,
			"reason", entry.Reason, "override", rules.Describe(entry.Override))
	}
}
