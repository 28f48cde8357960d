package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/group"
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
	wanted, err := q.rangeBelow(viewcache.History, "")
	if err != nil {
		return page, err
	}
	if err := r.historyScans.Acquire(ctx, 1); err != nil {
		return page, err
	}
	defer r.historyScans.Release(1)

	cached := pager{wanted: wanted}
	if r.addCachedRecords(ctx, q, records{keep: keep, add: cached.add}) {
		return decodePage[store.HistoryRecord](cached.result(), wanted)
	}
	return livePage[store.HistoryRecord](wanted, func(add entry.Sink) error {
		for _, namespace := range q.NamespacesToList() {
			if err := r.addLiveRecords(listcache.Without(ctx), namespace, records{keep: keep, add: add}); err != nil {
				return err
			}
		}
		return nil
	})
}

// records makes the entry of each record that keep accepts.
type records struct {
	keep func(*store.HistoryRecord) bool
	add  entry.Sink
}

// ofRollout passes over a group's member, since the group's history has what was done to all of them.
func (s records) ofRollout(rollout *store.Rollout) {
	if rollout.Group != "" {
		return
	}
	keys := recordKeys(rollout.Namespace, rollout.Name, rollout.History)
	for i, record := range view.HistoryRecords(rollout) {
		if s.keep(&record) {
			s.add(entry.New(viewcache.History, keys[i], 0, record))
		}
	}
}

// ofGroup shows each entry once, with the first member for which it is accepted.
func (s records) ofGroup(g *store.RolloutGroup) {
	// No name has a colon, so a rollout of the same name has other keys.
	keys := recordKeys(g.Namespace, g.Name+":group", g.History)
	for i, done := range g.History {
		for j := range g.Members {
			if record := view.GroupRecord(g, &g.Members[j], done); s.keep(&record) {
				s.add(entry.New(viewcache.History, keys[i], 0, record))
				break
			}
		}
	}
}

// recordKeys returns a key for each entry, which sorts the newest first. It counts the history's earlier entries of the
// same second. Unlike an index, that does not change when a full history drops an older entry, so a cursor stays where
// it was.
func recordKeys(namespace, name string, history []store.HistoryEntry) []string {
	const farFuture = math.MaxInt64 / 2 // It leaves room for a time before 1970, which kubectl can put in a command.
	keys := make([]string, len(history))
	earlierInSecond := map[int64]int{}
	for i := range history {
		second := history[i].At.Unix()
		place := fmt.Sprintf("%010d", math.MaxInt32-earlierInSecond[second])
		keys[i] = entry.Key(fmt.Sprintf("%019d", farFuture-second), namespace, name, place)
		earlierInSecond[second]++
	}
	return keys
}

// addCachedRecords reports false if the cache could not give all.
func (r *Reader) addCachedRecords(ctx context.Context, q Query, into records) (complete bool) {
	return eachCached(ctx, r, store.Rollouts, q, into.ofRollout) && eachCached(ctx, r, store.Groups, q, into.ofGroup)
}

// eachCached visits the views of the query's namespaces. It reports false if the cache could not give all.
func eachCached[View any](
	ctx context.Context, r *Reader, collection store.Collection, q Query, visit func(*View),
) (complete bool) {
	readChunk := func(after string) (store.Page[*View], error) {
		wanted, err := Query{Namespaces: q.Namespaces, Limit: historyChunk, After: after}.keyRange(collection, "", "")
		if err != nil {
			return store.Page[*View]{}, err
		}
		return cachedOrLivePage[*View](ctx, r, wanted, func(entry.Sink) error { return viewcache.ErrUncached })
	}
	return EachItem(readChunk, visit) == nil
}

// addLiveRecords reads rollouts and groups from Kubernetes. It does not read their targets.
func (r *Reader) addLiveRecords(ctx context.Context, namespace string, into records) error {
	now := time.Now()
	// Without a mark, the next page could come from a cache that lacks a recent entry, and skip it.
	markIfRecent := func(object client.Object, history []store.HistoryEntry) {
		if slices.ContainsFunc(
			history,
			func(e store.HistoryEntry) bool { return now.Sub(e.At) < watermark.Retention },
		) {
			r.Stored(object)
		}
	}
	// This has no more of each group's members than a record shows.
	members := map[types.UID]map[string]*store.Rollout{}
	addRollout := func(object *v1alpha1.Rollout) {
		rollout := view.Rollout(object, nil, now)
		markIfRecent(object, rollout.History)
		into.ofRollout(rollout)
		if uid := group.UIDOf(object); uid != "" {
			if members[uid] == nil {
				members[uid] = map[string]*store.Rollout{}
			}
			members[uid][rollout.Name] = &store.Rollout{
				UID: rollout.UID, Name: rollout.Name, Target: rollout.Target, Images: rollout.Images,
			}
		}
	}
	addGroup := func(object *v1alpha1.RolloutGroup) {
		g := view.Group(object, members[object.UID], now)
		markIfRecent(object, g.History)
		into.ofGroup(g)
	}
	namespaces := []string{namespace}
	if err := eachLive(ctx, r, store.Rollouts, namespaces, addRollout, client.Limit(historyChunk)); err != nil {
		return err
	}
	return eachLive(ctx, r, store.Groups, namespaces, addGroup, client.Limit(historyChunk))
}
