// Package entry lays out views as the entries of the cache, each with its key, version and tags.
//
// The publisher writes these entries to Redis. A reader that cannot use Redis pages through the very same ones in
// memory, so both give the same pages.
package entry

import (
	"encoding/json"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/store"
)

// Name identifies an entry across collections.
type Name struct {
	Collection store.Collection
	Key        string
}

// Sink is given entries one at a time, so that their number need cost no memory.
type Sink func(viewcache.Change)

// Key joins names into a key. With "" as the last name, the result is the prefix of all keys below the others.
func Key(names ...string) string { return strings.Join(names, "/") }

// Version returns an object's resourceVersion as a number. The versions of one resource rise, across a deletion too.
func Version(object metav1.Object) uint64 { return ParseVersion(object.GetResourceVersion()) }

// ParseVersion returns a resourceVersion as a number, or 0 if it is empty.
func ParseVersion(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

// New returns the entry of a view. Version is 0 for a view that is not an object's own, such as a pod's.
func New(collection store.Collection, key string, version uint64, view any, tags ...string) viewcache.Change {
	text, _ := json.Marshal(view) // Views hold only what came from JSON.
	return viewcache.Change{
		Collection: collection,
		Tags:       tags,
		Entry:      viewcache.Entry{Key: key, Version: version, JSON: string(text)},
	}
}
