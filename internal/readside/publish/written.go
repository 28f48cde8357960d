package publish

import (
	"hash/maphash"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/viewcache"
)

// writtenEntries remembers what the cache holds for each object, so that one pod's change is one write.
type writtenEntries map[objectKey]map[entry.Name]writtenEntry

type writtenEntry struct {
	checksum uint64
	tags     []string
}

var checksumSeed = maphash.MakeSeed()

// replace records an object's entries, and returns the changes that bring the cache to them.
func (w writtenEntries) replace(owner objectKey, entries []viewcache.Change) (changes []viewcache.Change) {
	before := w[owner]
	after := make(map[entry.Name]writtenEntry, len(entries))
	for _, e := range entries {
		name := entry.Name{Collection: e.Collection, Key: e.Key}
		checksum := maphash.String(checksumSeed, e.JSON)
		after[name] = writtenEntry{checksum: checksum, tags: e.Tags}
		if old := before[name]; old.checksum != checksum {
			e.OldTags = old.tags
			changes = append(changes, e)
		}
	}
	for name, old := range before {
		if _, kept := after[name]; !kept {
			withoutJSON := viewcache.Entry{Key: name.Key}
			removal := viewcache.Change{Collection: name.Collection, Entry: withoutJSON, OldTags: old.tags}
			changes = append(changes, removal)
		}
	}
	if len(after) == 0 {
		delete(w, owner)
	} else {
		w[owner] = after
	}
	return changes
}
