package progress

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/store"
)

// Reader serves views from Redis, or from Kubernetes when Redis cannot be trusted. A missing object
// is Kubernetes' NotFound error. A view's lists and maps must not be changed.
type Reader struct {
	kube    client.Reader
	cache   *store.Cache
	floors  map[store.Collection]*floors
	shown   *shown
	decoded *lru.Cache[entryName, decoded]
	// contact is nil in a reader that never serves stale views.
	contact *contact
	// lapsed is set in the reader of stale views, for which no floor expires.
	lapsed bool
}

// NewReader returns a Reader. Kube must be uncached. Cache is nil if there is no Redis.
func NewReader(kube client.Client, cache *store.Cache) *Reader {
	contact := &contact{Client: kube}
	r := &Reader{
		kube:    batching{contact},
		cache:   cache,
		floors:  map[store.Collection]*floors{},
		shown:   &shown{},
		contact: contact,
	}
	r.decoded, _ = lru.New[entryName, decoded](decodedViews) // It fails only for a size below 1.
	for collection := range kinds {
		r.floors[collection] = &floors{}
	}
	return r
}

func (r *Reader) live() *builder { return newBuilder(read.Live(r.kube)) }

// Stored makes later reads show at least this version of the object.
func (r *Reader) Stored(object client.Object) { r.raise(object, false) }

// Deleted keeps later reads from showing this version of the object, or an older one.
func (r *Reader) Deleted(object client.Object) { r.raise(object, true) }

func (r *Reader) raise(object client.Object, gone bool) {
	if collection, key := placeOf(object); r.cache != nil {
		r.floors[collection].raise(key, versionOf(object), gone)
		r.contact.answered()
	}
}

// NamespacesToList has "" for all of them.
func (q Query) NamespacesToList() []string {
	if q.Namespaces == nil {
		return []string{""}
	}
	return q.Namespaces
}
