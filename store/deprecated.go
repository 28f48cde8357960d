package store

import (
	"log/slog"

	"tidegate.dev/tidegate/internal/readside/viewcache"
)

// These are the types of the Redis cache that keeps views.
//
// Deprecated: They remain for programs that were written against them. Tidegate itself does not use these names.
type (
	Access = viewcache.Access
	Cache  = viewcache.Cache
	Change = viewcache.Change
	Entry  = viewcache.Entry
	Found  = viewcache.Found
	Notice = viewcache.Notice
	Range  = viewcache.Range
	Writer = viewcache.Writer
)

// ErrUncached means that the answer must come from Kubernetes.
//
// Deprecated: It remains for programs that use Cache.
var ErrUncached = viewcache.ErrUncached

// Open returns a cache on the Redis at address, which need not be up.
//
// Deprecated: It remains for programs that use Cache.
func Open(address, scope string, log *slog.Logger) (*Cache, error) {
	return Access{}.Open(address, scope, log)
}
