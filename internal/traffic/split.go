package traffic

import (
	"reflect"
	"slices"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Split is how a route shares the requests for one Service. It is stored, in the route's hold.
//
// While no backend has weight, all requests go to that Service itself, and so to every ready pod. Otherwise the route
// is pinned, and the weights add up to 100.
type Split struct {
	// Shift is the route's generation at the last change of Backends or Match, or at any change if it is not borrowed.
	Shift    int64     `json:"shift"`
	Backends []Backend `json:"backends,omitempty"`
	// Match picks the requests that go to the backend which is Matched.
	Match []v1alpha1.RequestMatch `json:"match,omitempty"`
	// Diverted is true once the route has been pinned.
	Diverted bool `json:"diverted,omitempty"`
}

// Backend is a revision that the route names.
type Backend struct {
	// Revision is the value of its pods' revision label.
	Revision string `json:"revision"`
	Weight   int32  `json:"weight,omitempty"`
	Matched  bool   `json:"matched,omitempty"`
	// Known is true once the gateway has had time to learn its endpoints. Until then it gets no request.
	Known bool `json:"known,omitempty"`
}

// Backend returns the one of a revision, and whether the route names that.
func (s *Split) Backend(revision string) (_ Backend, isListed bool) {
	i := slices.IndexFunc(s.Backends, func(b Backend) bool { return b.Revision == revision })
	if i < 0 {
		return Backend{}, false
	}
	return s.Backends[i], true
}

// IsPinned reports whether the requests go to the revisions' own Services.
func (s *Split) IsPinned() bool {
	return slices.ContainsFunc(s.Backends, func(b Backend) bool { return b.Weight > 0 })
}

// routesLike reports whether two splits give the same rules.
func (s *Split) routesLike(other *Split) bool {
	same := func(a, b Backend) bool {
		a.Known = b.Known
		return a == b
	}
	return slices.EqualFunc(s.Backends, other.Backends, same) && reflect.DeepEqual(s.Match, other.Match)
}
