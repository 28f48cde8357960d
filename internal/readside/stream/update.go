package stream

import (
	"encoding/json"
	"hash/fnv"
	"sync"

	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/store"
)

// Update is the latest view of one object. All its subscribers share it, so nobody may change it.
type Update struct {
	Collection store.Collection
	viewcache.Entry
	// Deleted means that the object is gone, and the entry is its last view.
	Deleted bool

	// checksum is the same at every replica. It is 0 for an object that is gone.
	checksum uint64
	decode   sync.Once
	view     any
}

func newUpdate(collection store.Collection, e viewcache.Entry) *Update {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(e.JSON))
	return &Update{Collection: collection, Entry: e, checksum: hash.Sum64()}
}

func (u *Update) asDeleted() *Update {
	return &Update{Collection: u.Collection, Entry: u.Entry, Deleted: true}
}

// ViewOf decodes an update once for all its subscribers. T must be the view of its collection.
func ViewOf[T any](u *Update) *T {
	u.decode.Do(func() {
		view := new(T)
		_ = json.Unmarshal([]byte(u.JSON), view) // It was marshalled from a T.
		u.view = view
	})
	return u.view.(*T)
}

// Event is an update as one subscriber gets it.
type Event struct {
	*Update
	// State is a checksum of all the views that the subscriber has after this event.
	State uint64
}
