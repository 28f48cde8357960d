package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/listcache"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/internal/readside/watermark"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// A read of the history goes through every rollout. These bound its memory: a scan holds one chunk of rollouts and
// two pages of records, however many there are.
const (
	historyChunk    = 100
	maxHistoryScans = 4
)

// History returns a page of the records that keep accepts, newest first.
func (r *Reader) History(
	ctx context.Context, q Query, keep func(*store.HistoryRecord) bool,
) (page store.Page[store.HistoryRecord], err error) {
	// A record's key begins with its time, so the namespaces narrow the scan and not the range.
	wanted, err := Query{Limit: q.Limit, After: q.After}.keyRange(viewcache.History, "", "")
	if err != nil {
		return page, err
	}
	if err := r.historyScans.Acquire(ctx, 1); err != nil {
		return page, err
	}
	defer r.historyScans.Release(1)

	cached := pager{wanted: wanted}
	complete := r.eachCachedRollout(ctx, q, func(rollout *store.Rollout) { addRecords(rollout, keep, cached.add) })
	if complete {
		return decodePage[store.HistoryRecord](cached.result(), wanted)
	}
	return livePage[store.HistoryRecord](wanted, func(add entry.Sink) error {
		return r.eachLiveRollout(ctx, q, func(rollout *store.Rollout) { addRecords(rollout, keep, add) })
	})
}

// addRecords makes the entry of each record of a rollout that keep accepts.
func addRecords(rollout *store.Rollout, keep func(*store.HistoryRecord) bool, add entry.Sink) {
	earlierInSecond := map[int64]int{}
	for _, record := range view.HistoryRecords(rollout) {
		second := record.At.Unix()
		place := earlierInSecond[second]
		earlierInSecond[second]++
		if keep(&record) {
			add(entry.New(viewcache.History, recordKey(&record, place), 0, record))
		}
	}
}

// recordKey sorts the newest record first. Place counts the rollout's earlier entries of the same second. Unlike an
// index, it does not change when a full history drops an older entry, so a cursor stays where it was.
func recordKey(record *store.HistoryRecord, place int) string {
	const farFuture = math.MaxInt64 / 2 // It leaves room for a time before 1970, which kubectl can put in a command.
	second := fmt.Sprintf("%019d", farFuture-record.At.Unix())
	return entry.Key(second, record.Namespace, record.Rollout, fmt.Sprintf("%010d", math.MaxInt32-place))
}

// eachCachedRollout visits the rollouts of the query's namespaces. It reports false if the cache could not give all.
func (r *Reader) eachCachedRollout(ctx context.Context, q Query, visit func(*store.Rollout)) (complete bool) {
	chunk := Query{Namespaces: q.Namespaces, Limit: historyChunk}
	for {
		wanted, err := chunk.keyRange(store.Rollouts, "", "")
		if err != nil {
			return false
		}
		page, ok := cachedPage[*store.Rollout](ctx, r, wanted)
		if !ok {
			return false
		}
		for _, rollout := range page.Items {
			visit(rollout)
		}
		if page.Next == "" {
			return true
		}
		chunk.After = page.Next
	}
}

// eachLiveRollout visits the rollouts of the query's namespaces in Kubernetes. It does not read their targets.
func (r *Reader) eachLiveRollout(ctx context.Context, q Query, visit func(*store.Rollout)) error {
	for _, namespace := range q.NamespacesToList() {
		if err := r.eachLiveRolloutIn(listcache.Without(ctx), namespace, visit); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) eachLiveRolloutIn(ctx context.Context, namespace string, visit func(*store.Rollout)) error {
	now := time.Now()
	isRecent := func(e store.HistoryEntry) bool { return now.Sub(e.At) < watermark.Retention }
	var next client.Continue
	for {
		var list v1alpha1.RolloutList
		if err := r.kube.List(ctx, &list, client.InNamespace(namespace), client.Limit(historyChunk), next); err != nil {
			return err
		}
		for i := range list.Items {
			rollout := view.Rollout(&list.Items[i], nil, now)
			// Without a mark, the next page could come from a cache that lacks a recent entry, and skip it.
			if slices.ContainsFunc(rollout.History, isRecent) {
				r.Stored(&list.Items[i])
			}
			visit(rollout)
		}
		if list.Continue == "" {
			return nil
		}
		next = client.Continue(list.Continue)
	}
}
