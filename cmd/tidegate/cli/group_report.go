package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"tidegate.dev/tidegate/store"
)

// maxSharesShown keeps the row of a batch that moves many members within a terminal.
const maxSharesShown = 4

func groupTable(w io.Writer, views []*release) {
	row(w, "NAMESPACE", "NAME", "MEMBERS", "PHASE", "REASON", "READY", "AGE")
	for _, g := range views {
		row(w, g.Namespace, g.Name, len(g.group.Members), g.Phase, g.Reason, readyPods(&g.Rollout),
			duration.HumanDuration(time.Since(g.CreatedAt)))
	}
}

func groupReport(w io.Writer, g *release) {
	row(w, fmt.Sprintf("Group %s/%s", g.Namespace, g.Name))
	if g.UndoOf != "" {
		row(w, "  It undoes "+g.UndoOf+".")
	}
	for i := range g.group.Members {
		memberRow(w, &g.group.Members[i])
	}
	row(w, "Batches") // A row without cells keeps the columns of the two tables apart.
	for i, batch := range g.group.Batches {
		batchRow(w, &g.Rollout, &g.Batches[i], groupBatchText(&batch))
	}
	statusReport(w, &g.Rollout)
	for _, member := range g.group.Members {
		if member.Changes != nil {
			row(w, "Member "+member.Name+":")
			changeReport(w, member.Changes)
		}
	}
}

func memberRow(w io.Writer, m *store.GroupMember) {
	state := fmt.Sprintf("%s (%s)", m.Phase, m.Reason)
	if m.AtFault {
		state += ", at fault"
	}
	changes := imageChanges(m.PreviousImages, m.Images)
	if m.Restart {
		changes = append(changes, "restart")
	}
	if m.HasPatch {
		changes = append(changes, "patch")
	}
	row(w, "  "+m.Name, targetText(m.Target), fraction(m.UpdatedReadyReplicas, m.Replicas), state,
		strings.Join(changes, ", "))
}

func groupBatchText(batch *store.GroupBatch) string {
	if len(batch.Members) > maxSharesShown {
		return fmt.Sprint(len(batch.Members), " members", formatGates(batch.BakeSeconds, batch.Pause))
	}
	return formatGroupBatch(batch.Members, batch.BakeSeconds, batch.Pause)
}
