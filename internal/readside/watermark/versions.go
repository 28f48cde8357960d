package watermark

// Version is the version of an object that a replica has written, or has read from Kubernetes.
type Version struct {
	Number uint64
	// Deleted is true if the object was deleted at that version.
	Deleted bool
}

// admits reports whether a cached entry is new enough. Cached is its version, or 0 if the cache has no entry.
func (v Version) admits(cached uint64) bool {
	if v.Deleted {
		return cached == 0 || cached > v.Number
	}
	return cached >= v.Number
}

// Versions holds the marks of one collection's objects, by their keys in the cache.
type Versions struct{ marks *records[Version] }

// NewVersions returns an empty Versions.
func NewVersions() *Versions { return &Versions{marks: newRecords[Version]()} }

// Raise sets an object's mark, unless that is already as high. Seeing the same version again must not prolong a mark,
// or reads from Kubernetes could keep each other off the cache for ever.
func (v *Versions) Raise(key string, to Version) {
	v.marks.setIf(key, to, func(old record[Version]) bool {
		return to.Number > old.value.Number || (to.Number == old.value.Number && to.Deleted)
	})
}

// Admits reports whether a cached entry is new enough. Cached is its version, or 0 if the cache has no entry.
func (v *Versions) Admits(key string, cached uint64, scope Scope) bool {
	mark := v.marks.get(key)
	return !mark.appliesTo(scope) || mark.value.admits(cached)
}

// Select returns the marks that apply now to the wanted keys.
func (v *Versions) Select(wanted func(key string) bool, scope Scope) Selection {
	selection := Selection{scope: scope}
	for _, mark := range v.marks.byKey.Values() {
		if wanted(mark.key) && mark.appliesTo(scope) {
			selection.marks = append(selection.marks, mark)
		}
	}
	return selection
}

// Selection is some marks as they were at one moment. They expire as usual, but are not raised.
type Selection struct {
	marks []*record[Version]
	scope Scope
}

// Keys returns the keys that have a mark.
func (s Selection) Keys() (keys []string) {
	for _, mark := range s.marks {
		keys = append(keys, mark.key)
	}
	return keys
}

// Admits reports whether a copy of the cache has reached every mark. Cached returns 0 for a key that the copy lacks.
func (s Selection) Admits(cached func(key string) uint64) bool {
	for _, mark := range s.marks {
		if mark.appliesTo(s.scope) && !mark.value.admits(cached(mark.key)) {
			return false
		}
	}
	return true
}
