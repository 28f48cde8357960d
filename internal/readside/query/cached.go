package query

import (
	"context"
	"encoding/json"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/store"
)

const (
	// maxDecodedViews is how many objects' views a replica keeps decoded.
	maxDecodedViews = 256
	// maxDecodedBytes is the longest JSON whose view is kept.
	maxDecodedBytes = 16 << 10
)

// decodedView spares a read most of its work while an object does not change. Each read still asks Redis, and compares
// the text.
type decodedView struct {
	text string
	view any
}

// cachedView returns nil if the answer must come from Kubernetes. The view's lists and maps are shared.
func cachedView[T any](ctx context.Context, r *Reader, collection store.Collection, key string) *T {
	if r.cache == nil {
		return nil
	}
	cached, err := r.cache.Get(ctx, collection, key)
	if err != nil || !r.versions[collection].Admits(key, cached.Version, r.scope) {
		return nil
	}
	name := entry.Name{Collection: collection, Key: key}
	last, known := r.decoded.Get(name)
	if known && last.text == cached.JSON {
		return new(last.view.(T))
	}
	var view T
	if err := json.Unmarshal([]byte(cached.JSON), &view); err != nil {
		return nil
	}
	if len(cached.JSON) <= maxDecodedBytes {
		r.decoded.Add(name, decodedView{text: cached.JSON, view: view})
	}
	return &view
}

// cachedPage reports false if the answer must come from Kubernetes.
func cachedPage[T any](ctx context.Context, r *Reader, wanted viewcache.Range) (page store.Page[T], ok bool) {
	if r.cache == nil {
		return page, false
	}
	// A mark anywhere in the list counts, not only on this page: it bears on the total, and on where pages end.
	// The collections of pods have no marks.
	marks := r.versions[wanted.Collection]
	if marks != nil {
		wanted.Check = marks.Select(func(key string) bool { return covers(wanted, key) }, r.scope).Keys()
	}
	found, err := r.cache.Range(ctx, wanted)
	if err != nil {
		return page, false
	}
	for _, key := range wanted.Check {
		if !marks.Admits(key, found.Versions[key], r.scope) {
			return page, false
		}
	}
	page, err = decodePage[T](found, wanted)
	return page, err == nil
}

// cachedOrLivePage returns a page from the cache, or else that of livePage.
func cachedOrLivePage[T any](
	ctx context.Context, r *Reader, wanted viewcache.Range, list func(add entry.Sink) error,
) (store.Page[T], error) {
	if page, ok := cachedPage[T](ctx, r, wanted); ok {
		return page, nil
	}
	return livePage[T](wanted, list)
}
