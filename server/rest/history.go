package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type (
	manyRecords = reply[store.Page[store.HistoryRecord]]

	// HistoryFilter selects a page of the history.
	HistoryFilter struct {
		Paged
		Actor         string   `query:"actor" doc:"Only what this subject did."`
		Target        string   `query:"target" doc:"Only rollouts of this target: a name, or a kind and a name such as deployment/web."`
		Action        []string `query:"action" doc:"Only these actions, such as approve,promote."`
		Since         string   `query:"since" doc:"Only from this time on: RFC 3339, a date, or a duration before now such as 12h or 7d."`
		Until         string   `query:"until" doc:"Only before this time, written as since is."`
		Label         string   `query:"label" doc:"Only rollouts with this label: a key, or key=value."`
		OverridesOnly bool     `query:"overridesOnly" doc:"Only what went past a rule."`
	}
	historyRequest struct {
		InNamespace
		HistoryFilter
	}
)

func (a *api) history() {
	operation := operationsTagged("History")
	route(a, operation("listHistory", http.MethodGet, namespaced+"/history",
		"List what was done to a namespace's rollouts, newest first"),
		a.listHistory)
	route(a, operation("listAllHistory", http.MethodGet, root+"/history",
		"List what was done to the rollouts of every namespace that you may see, newest first"),
		func(ctx context.Context, filter *HistoryFilter) (manyRecords, error) {
			return a.listHistory(ctx, &historyRequest{HistoryFilter: *filter})
		})
}

func (a *api) listHistory(ctx context.Context, r *historyRequest) (manyRecords, error) {
	filter := service.HistoryFilter{
		Actor:         r.Actor,
		Target:        r.Target,
		Actions:       r.Action,
		Since:         r.Since,
		Until:         r.Until,
		Label:         r.Label,
		OverridesOnly: r.OverridesOnly,
	}
	return ok(a.service.History(ctx, r.Namespace, filter, service.Paging(r.Paged)))
}
