package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

// historyFilters has the flags that are sent as the query parameters of the same names.
var historyFilters = map[string]string{
	"actor":  "only what this `subject` did",
	"target": "only rollouts of this `target`: a name, or KIND/NAME",
	"action": "only these `actions`, such as approve,promote",
	"since":  "only from this `time` on: RFC 3339, a date, or a duration before now such as 12h or 7d",
	"until":  "only before this `time`, written as --since is",
	"label":  "only rollouts with this `label`: KEY or KEY=VALUE",
	"after":  "go on from the `cursor` that an earlier run printed",
}

func (s *session) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history",
		Short:   "List who did what to which rollout, and why, newest first",
		Example: "  tidegate history -n production --action approve --since 7d",
		Args:    cobra.NoArgs,
	}
	filters := map[string]*string{}
	for name, usage := range historyFilters {
		filters[name] = cmd.Flags().String(name, "", usage)
	}
	overridesOnly := cmd.Flags().Bool("overrides-only", false, "only what went past a rule")
	limit := cmd.Flags().Int("limit", 100, "the most entries to print; 0 prints all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < 0 {
			return errors.New("--limit cannot be negative")
		}
		query := url.Values{"overridesOnly": {strconv.FormatBool(*overridesOnly)}}
		for name, value := range filters {
			if *value != "" {
				query.Set(name, *value)
			}
		}
		found, err := s.readHistory(cmd.Context(), query, *limit)
		if err != nil {
			return err
		}
		if err := printReply(s, cmd, found.Items, historyTable); err != nil {
			return err
		}
		if found.Next != "" {
			const advice = "That is %d of %d. For older ones, add --limit 0 or --after %s\n"
			cmd.PrintErrf(advice, len(found.Items), found.Total, Plain(found.Next))
		}
		return nil
	}
	return cmd
}

// readHistory joins pages until it has so many records, or with a limit of 0 all.
func (s *session) readHistory(
	ctx context.Context,
	query url.Values,
	limit int,
) (store.Page[store.HistoryRecord], error) {
	records := []store.HistoryRecord{}
	for {
		size := maxPageSize
		if limit > 0 {
			size = min(size, limit-len(records))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := get[store.Page[store.HistoryRecord]](ctx, s, s.listPath("history")+"?"+query.Encode())
		records = append(records, page.Items...)
		if err != nil || page.Next == "" || len(records) == limit {
			page.Items = records
			return page, err
		}
		query.Set("after", page.Next)
	}
}

func historyTable(w io.Writer, records []store.HistoryRecord) {
	row(w, "TIME", "NAMESPACE", "ROLLOUT", "TARGET", "ACTOR", "ACTION", "DETAILS")
	for _, r := range records {
		name := r.Rollout
		if r.Group != "" {
			name = "group/" + r.Group
		}
		row(w, r.At.Format(time.RFC3339), r.Namespace, name, targetText(r.Target), r.Actor, r.Action,
			entryDetails(&r.HistoryEntry))
	}
}

// entryDetails says all of an entry but its time, actor and action. It may be empty. The reason is in quotes, so that
// it cannot pass for another part.
func entryDetails(entry *store.HistoryEntry) string {
	var parts []string
	if entry.Batch != nil {
		parts = append(parts, fmt.Sprint("batch ", *entry.Batch))
	}
	if resize := entry.Resize; resize != nil {
		parts = append(parts, summariesText(resize.Before)+" -> "+summariesText(resize.After))
	}
	if entry.Override != nil {
		parts = append(parts, overrideText(entry.Override))
	}
	if entry.Reason != "" {
		parts = append(parts, strconv.Quote(entry.Reason))
	}
	if entry.Message != "" {
		parts = append(parts, entry.Message)
	}
	return strings.Join(parts, "; ")
}

func summariesText(batches []store.BatchSummary) string {
	steps := make([]string, len(batches))
	for i, batch := range batches {
		steps[i] = formatBatch(batch.Replicas, batch.BakeSeconds, batch.Pause)
		if batch.Members != nil {
			steps[i] = formatGroupBatch(batch.Members, batch.BakeSeconds, batch.Pause)
		}
		steps[i] += formatWeight(batch.Weight) + formatHeaderNames(batch.MatchHeaders)
		steps[i] += formatNodeSelector(batch.NodeSelector)
	}
	return strings.Join(steps, ",")
}
