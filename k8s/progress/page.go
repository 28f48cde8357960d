package progress

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"tidegate.dev/tidegate/store"
)

// ErrBadCursor means that a cursor did not come from the list that it was sent to.
var ErrBadCursor = errors.New("after is not a cursor of this list; send the next of an earlier page")

// Query selects a page of a list.
type Query struct {
	// Namespaces is nil for all of them. An empty list selects nothing.
	Namespaces []string
	Limit      int
	After      string
}

// A cursor is the last key of a page, so it stays valid whatever is added or removed, and means the
// same to Redis and to Kubernetes.
func cursor(collection store.Collection, key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(string(collection) + ":" + key))
}

// within returns the range of the keys that go on from parent with one of the namespaces. It asks
// for one entry too many, which shows that there is a next page.
func (q Query) within(collection store.Collection, parent, tag string) (store.Range, error) {
	r := store.Range{Collection: collection, Tag: tag, Limit: q.Limit + 1}
	for _, namespace := range q.Namespaces {
		r.Prefixes = append(r.Prefixes, parent+namespace+"/")
	}
	if slices.Sort(r.Prefixes); q.Namespaces == nil {
		r.Prefixes = []string{parent}
	}
	if q.After == "" {
		return r, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(q.After)
	var ok bool
	if r.After, ok = strings.CutPrefix(
		string(decoded),
		string(collection)+":",
	); err != nil || !ok ||
		!strings.HasPrefix(r.After, parent) {
		return r, ErrBadCursor
	}
	return r, nil
}

func covers(r store.Range, key string) bool {
	return slices.ContainsFunc(r.Prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// picker does in memory what the cache does for a range. It keeps no more than two pages of entries.
type picker struct {
	store.Range
	found store.Found
}

func (p *picker) add(entry store.Change) {
	if entry.Collection != p.Collection || !covers(p.Range, entry.Key) ||
		(p.Tag != "" && !slices.Contains(entry.Tags, p.Tag)) {
		return
	}
	if p.found.Total++; entry.Key > p.After {
		if p.found.Entries = append(p.found.Entries, entry.Entry); len(p.found.Entries)/2 >= p.Limit {
			p.result()
		}
	}
}

func (p *picker) result() store.Found {
	slices.SortFunc(p.found.Entries, func(a, b store.Entry) int { return strings.Compare(a.Key, b.Key) })
	p.found.Entries = p.found.Entries[:min(len(p.found.Entries), p.Limit)]
	return p.found
}

// pick returns the page of the entries that fill passes to keep.
func pick[T any](r store.Range, fill func(keep func(store.Change)) error) (store.Page[T], error) {
	p := picker{Range: r}
	if err := fill(p.add); err != nil {
		return store.Page[T]{}, err
	}
	return pageOf[T](p.result(), r)
}

func pageOf[T any](found store.Found, r store.Range) (store.Page[T], error) {
	entries := found.Entries[:min(len(found.Entries), r.Limit-1)]
	page := store.Page[T]{Items: make([]T, len(entries)), Total: found.Total}
	for i, entry := range entries {
		if err := json.Unmarshal([]byte(entry.JSON), &page.Items[i]); err != nil {
			return page, err
		}
	}
	if n := len(entries); n > 0 {
		if page.First, page.Last = cursor(
			r.Collection,
			entries[0].Key,
		), cursor(
			r.Collection,
			entries[n-1].Key,
		); len(
			found.Entries,
		) > n {
			page.Next = page.Last
		}
	}
	return page, nil
}

// cachedPage reports false if the answer must come from Kubernetes.
func cachedPage[T any](ctx context.Context, reader *Reader, r store.Range) (page store.Page[T], ok bool) {
	if reader.cache == nil {
		return page, false
	}
	floors := reader.floors[r.Collection]
	if floors != nil {
		r.Check = slices.Collect(
			maps.Keys(floors.inForce(func(key string) bool { return covers(r, key) }, reader.lapsed)),
		)
	}
	found, err := reader.cache.Range(ctx, r)
	if err != nil ||
		slices.ContainsFunc(
			r.Check,
			func(key string) bool { return !floors.admit(key, found.Versions[key], reader.lapsed) },
		) {
		return page, false
	}
	page, err = pageOf[T](found, r)
	return page, err == nil
}
