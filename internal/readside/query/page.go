package query

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/viewcache"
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

// NamespacesToList returns the namespaces to ask Kubernetes for, where "" stands for all of them.
func (q Query) NamespacesToList() []string {
	if q.Namespaces == nil {
		return []string{metav1.NamespaceAll}
	}
	return q.Namespaces
}

// cursor encodes the last key of a page. It therefore stays valid whatever is added or removed, and means the same to
// Redis and to Kubernetes.
func cursor(collection store.Collection, key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(string(collection) + ":" + key))
}

// parseCursor returns the key in a cursor, which must be of the collection and begin with parent.
func parseCursor(text string, collection store.Collection, parent string) (string, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return "", ErrBadCursor
	}
	key, ofCollection := strings.CutPrefix(string(decoded), string(collection)+":")
	if !ofCollection || !strings.HasPrefix(key, parent) {
		return "", ErrBadCursor
	}
	return key, nil
}

// keyRange returns the range of the keys that consist of parent, one of the query's namespaces, and anything more. It
// asks for one entry too many, which shows that there is a next page.
func (q Query) keyRange(collection store.Collection, parent, tag string) (r viewcache.Range, err error) {
	r = viewcache.Range{Collection: collection, Tag: tag, Limit: q.Limit + 1}
	if q.Namespaces == nil {
		r.Prefixes = []string{parent}
	}
	for _, namespace := range q.Namespaces {
		r.Prefixes = append(r.Prefixes, parent+namespace+"/")
	}
	slices.Sort(r.Prefixes)
	if q.After != "" {
		r.After, err = parseCursor(q.After, collection, parent)
	}
	return r, err
}

// rangeBelow is keyRange for keys in which no namespace follows parent, so that the query's namespaces play no part.
func (q Query) rangeBelow(collection store.Collection, parent string) (viewcache.Range, error) {
	q.Namespaces = nil
	return q.keyRange(collection, parent, "")
}

// covers reports whether a key is in the range's list, on whichever page.
func covers(r viewcache.Range, key string) bool {
	return slices.ContainsFunc(r.Prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// pager does in memory what Redis does for a range. It keeps no more than two pages of entries.
type pager struct {
	wanted viewcache.Range
	found  viewcache.Found
}

func (p *pager) add(e viewcache.Change) {
	hasTag := p.wanted.Tag == "" || slices.Contains(e.Tags, p.wanted.Tag)
	if e.Collection != p.wanted.Collection || !covers(p.wanted, e.Key) || !hasTag {
		return
	}
	p.found.Total++
	if e.Key <= p.wanted.After {
		return
	}
	p.found.Entries = append(p.found.Entries, e.Entry)
	if len(p.found.Entries)/2 >= p.wanted.Limit {
		p.trim()
	}
}

// trim sorts the entries, and drops those beyond the limit.
func (p *pager) trim() {
	slices.SortFunc(p.found.Entries, func(a, b viewcache.Entry) int { return strings.Compare(a.Key, b.Key) })
	p.found.Entries = p.found.Entries[:min(len(p.found.Entries), p.wanted.Limit)]
}

func (p *pager) result() viewcache.Found {
	p.trim()
	return p.found
}

// livePage returns the wanted page of the entries that list makes, in any order, from Kubernetes.
func livePage[T any](wanted viewcache.Range, list func(add entry.Sink) error) (store.Page[T], error) {
	p := pager{wanted: wanted}
	if err := list(p.add); err != nil {
		return store.Page[T]{}, err
	}
	return decodePage[T](p.result(), wanted)
}

// decodePage makes a page of what was found for a keyRange, whose limit is one more than the page's.
func decodePage[T any](found viewcache.Found, wanted viewcache.Range) (store.Page[T], error) {
	entries := found.Entries[:min(len(found.Entries), wanted.Limit-1)]
	page := store.Page[T]{
		Items:    make([]T, len(entries)),
		Total:    found.Total,
		CursorAt: func(index int) string { return cursor(wanted.Collection, entries[index].Key) },
	}
	for i, e := range entries {
		if err := json.Unmarshal([]byte(e.JSON), &page.Items[i]); err != nil {
			return page, err
		}
	}
	if len(entries) == 0 {
		return page, nil
	}
	page.First = page.CursorAt(0)
	page.Last = page.CursorAt(len(entries) - 1)
	if len(found.Entries) > len(entries) {
		page.Next = page.Last
	}
	return page, nil
}

// EachItem reads a list from its first page to its last, and visits every item.
func EachItem[T any](read func(after string) (store.Page[T], error), visit func(T)) error {
	after := ""
	for {
		page, err := read(after)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			visit(item)
		}
		if page.Next == "" {
			return nil
		}
		after = page.Next
	}
}
