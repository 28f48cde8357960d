package progress

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"tidegate.dev/tidegate/store"
)

// cachedTopic returns all of a topic's entries, or ErrUncached.
func (r *Reader) cachedTopic(ctx context.Context, t Topic) (entries []store.Entry, err error) {
	wanted := store.Range{Collection: t.Collection, Prefixes: []string{""}, Limit: keysPerRead}
	if t.Namespace != "" {
		wanted.Prefixes[0] = keyOf(t.Namespace, "")
	}
	for {
		found, err := r.cache.Range(ctx, wanted)
		if entries = append(entries, found.Entries...); err != nil || len(found.Entries) < wanted.Limit {
			return slices.DeleteFunc(entries, func(e store.Entry) bool { return !t.covers(e.Key) }), err
		}
		wanted.After = entries[len(entries)-1].Key
	}
}

// liveTopic returns the entries that the cache would hold for a topic.
func (r *Reader) liveTopic(ctx context.Context, t Topic) (entries []store.Entry, err error) {
	q := Query{Limit: math.MaxInt32}
	if t.Namespace != "" {
		q.Namespaces = []string{t.Namespace}
	}
	add := func(key, resourceVersion string, view any) {
		if version, _ := strconv.ParseUint(resourceVersion, 10, 64); t.covers(key) {
			entries = append(entries, entry(t.Collection, key, version, view).Entry)
		}
	}
	switch t.Collection {
	case store.SidecarSets:
		page, err := r.SidecarSets(ctx, q)
		for _, set := range page.Items {
			if key := keyOf(cmp.Or(set.Scope, set.Namespace), set.Name); set.Scope == "" {
				add(key, set.ResourceVersion, set)
			} else {
				add(keyOf(key, set.Namespace), "", set)
			}
		}
		return entries, err
	case store.Rollouts:
		page, err := r.Rollouts(ctx, q, "")
		if err != nil {
			return nil, err
		}
		for _, view := range page.Items {
			add(keyOf(view.Namespace, view.Name), view.ResourceVersion, view)
		}
		return entries, nil
	default:
		err := r.livePlain(
			ctx,
			t.Collection,
			q.NamespacesToList(),
			func(change store.Change) { entries = append(entries, change.Entry) },
		)
		return entries, err
	}
}
