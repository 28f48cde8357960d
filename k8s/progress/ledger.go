package progress

import (
	"encoding/json"
	"hash/maphash"

	"tidegate.dev/tidegate/store"
)

// ledger remembers what the cache holds for each object, so that one pod's change is one write.
type ledger map[object]map[entryName]entryMark

type entryName struct {
	collection store.Collection
	key        string
}

type entryMark struct {
	sum  uint64
	tags []string
}

var seed = maphash.MakeSeed()

// update records the object's entries, and returns the changes that bring the cache to them.
func (l ledger) update(owner object, entries []store.Change) (changes []store.Change) {
	before, after := l[owner], make(map[entryName]entryMark, len(entries))
	for _, entry := range entries {
		name, mark := entryName{entry.Collection, entry.Key}, entryMark{maphash.String(seed, entry.JSON), entry.Tags}
		if after[name] = mark; before[name].sum != mark.sum {
			entry.OldTags = before[name].tags
			changes = append(changes, entry)
		}
	}
	for name, mark := range before {
		if _, kept := after[name]; !kept {
			changes = append(
				changes,
				store.Change{Collection: name.collection, Entry: store.Entry{Key: name.key}, OldTags: mark.tags},
			)
		}
	}
	if l[owner] = after; len(after) == 0 {
		delete(l, owner)
	}
	return changes
}

func entry(collection store.Collection, key string, version uint64, view any, tags ...string) store.Change {
	text, _ := json.Marshal(view) // Views hold only what came from JSON.
	return store.Change{
		Collection: collection,
		Tags:       tags,
		Entry:      store.Entry{Key: key, Version: version, JSON: string(text)},
	}
}
