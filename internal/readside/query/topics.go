package query

import (
	"context"
	"math"
	"slices"
	"strings"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/internal/readside/watermark"
	"tidegate.dev/tidegate/store"
)

// KeysPerRead is the most entries of a topic that are asked of Redis at once.
const KeysPerRead = 500

// Topic is one collection's objects in a namespace, or with an empty one in all.
type Topic struct {
	Collection store.Collection
	Namespace  string
}

// Covers reports whether a key of the topic's collection is in the topic. A tenant's share of a platform-wide sidecar
// set, whose key has three parts, is only in the topic of that tenant's namespace.
func (t Topic) Covers(key string) bool {
	if t.Namespace == "" {
		return t.Collection != store.SidecarSets || strings.Count(key, "/") == 1
	}
	return strings.HasPrefix(key, t.Namespace+"/")
}

// TopicReader reads whole topics for streams, which choose between Redis and Kubernetes themselves.
type TopicReader struct {
	// Cache is nil if there is no Redis.
	Cache    *viewcache.Cache
	versions map[store.Collection]*watermark.Versions
	// live never asks Redis, and sets no marks.
	live *Reader
}

// NewTopicReader returns a TopicReader with the reader's cache, client and marks.
func NewTopicReader(r *Reader) *TopicReader {
	return &TopicReader{Cache: r.cache, versions: r.versions, live: &Reader{kube: r.kube}}
}

// Marks returns the versions of the wanted keys that this replica has lately written or shown.
func (r *TopicReader) Marks(t Topic, wanted func(key string) bool) watermark.Selection {
	inTopicAndWanted := func(key string) bool { return t.Covers(key) && wanted(key) }
	return r.versions[t.Collection].Select(inTopicAndWanted, watermark.Unexpired)
}

// FromCache returns all of a topic's entries, or viewcache.ErrUncached.
func (r *TopicReader) FromCache(ctx context.Context, t Topic) ([]viewcache.Entry, error) {
	var prefix string
	if t.Namespace != "" {
		prefix = entry.Key(t.Namespace, "")
	}
	wanted := viewcache.Range{Collection: t.Collection, Prefixes: []string{prefix}, Limit: KeysPerRead}
	var entries []viewcache.Entry
	for {
		found, err := r.Cache.Range(ctx, wanted)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found.Entries...)
		if len(found.Entries) < wanted.Limit {
			return slices.DeleteFunc(entries, func(e viewcache.Entry) bool { return !t.Covers(e.Key) }), nil
		}
		wanted.After = entries[len(entries)-1].Key
	}
}

// FromKubernetes returns the entries that the cache would hold for a topic.
func (r *TopicReader) FromKubernetes(ctx context.Context, t Topic) ([]viewcache.Entry, error) {
	q := Query{Limit: math.MaxInt32}
	if t.Namespace != "" {
		q.Namespaces = []string{t.Namespace}
	}
	switch t.Collection {
	case store.SidecarSets:
		page, err := r.live.SidecarSets(ctx, q)
		return entriesOf(page.Items, entry.SidecarSet, err)
	case store.Rollouts:
		page, err := r.live.Rollouts(ctx, q, "")
		return entriesOf(page.Items, entry.Rollout, err)
	case store.Groups:
		page, err := r.live.Groups(ctx, q, "")
		return entriesOf(page.Items, entry.Group, err)
	}
	var entries []viewcache.Entry
	err := r.live.eachSimple(ctx, t.Collection, q, func(e viewcache.Change) { entries = append(entries, e.Entry) })
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// entriesOf returns the entry of each view, unless reading them has failed.
func entriesOf[View any](views []View, entryOf func(View) viewcache.Change, readErr error) ([]viewcache.Entry, error) {
	if readErr != nil {
		return nil, readErr
	}
	var entries []viewcache.Entry
	for _, view := range views {
		entries = append(entries, entryOf(view).Entry)
	}
	return entries, nil
}
