package progress

import (
	"context"
	"encoding/json"

	"tidegate.dev/tidegate/store"
)

const (
	// decodedViews is how many objects' views a replica keeps decoded, and decodedBytes the largest that it keeps.
	decodedViews = 256
	decodedBytes = 16 << 10
)

// decoded spares a read most of its work while an object does not change. Each read still asks Redis, and compares the text.
type decoded struct {
	text string
	view any
}

// cachedView returns nil if the answer must come from Kubernetes. The view's lists and maps are shared.
func cachedView[T any](ctx context.Context, reader *Reader, collection store.Collection, key string) *T {
	if reader.cache == nil {
		return nil
	}
	entry, err := reader.cache.Get(ctx, collection, key)
	if err != nil || !reader.floors[collection].admit(key, entry.Version, reader.lapsed) {
		return nil
	}
	if last, _ := reader.decoded.Get(entryName{collection, key}); last.view != nil && last.text == entry.JSON {
		return new(last.view.(T))
	}
	var view T
	if json.Unmarshal([]byte(entry.JSON), &view) != nil {
		return nil
	}
	if len(entry.JSON) <= decodedBytes {
		reader.decoded.Add(entryName{collection, key}, decoded{entry.JSON, view})
	}
	return &view
}
