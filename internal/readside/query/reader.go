// Package query answers reads of views from Redis, or from Kubernetes when Redis cannot be trusted.
package query

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/listcache"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/internal/readside/watermark"
	"tidegate.dev/tidegate/store"
)

// liveTimeout bounds a read from Kubernetes that no request's deadline does.
const liveTimeout = 10 * time.Second

// Reader serves views. A missing object is Kubernetes' NotFound error. A view's lists and maps may be shared with
// other callers, and must not be changed.
type Reader struct {
	kube client.Reader
	// systemNamespace holds the platform-wide policies.
	systemNamespace string
	// historyScans has a place for each read of the history that may be under way.
	historyScans *semaphore.Weighted
	// cache is nil if there is no Redis. Then none of the fields below is used.
	cache   *viewcache.Cache
	decoded *lru.Cache[entry.Name, decodedView]

	// versions and progress keep the cache from answering with less than this replica has already seen.
	versions map[store.Collection]*watermark.Versions
	progress *watermark.Progress
	scope    watermark.Scope

	outages *outageDetector
}

// NewReader returns a Reader. Kube must be uncached. Cache is nil if there is no Redis.
func NewReader(kube client.Client, cache *viewcache.Cache) *Reader {
	outages := &outageDetector{Client: kube}
	decoded, _ := lru.New[entry.Name, decodedView](maxDecodedViews) // It fails only for a size below 1.
	r := &Reader{
		kube:         listcache.Client{Kube: outages},
		cache:        cache,
		decoded:      decoded,
		versions:     map[store.Collection]*watermark.Versions{},
		progress:     watermark.NewProgress(),
		scope:        watermark.Unexpired,
		outages:      outages,
		historyScans: semaphore.NewWeighted(maxHistoryScans),
	}
	for collection := range entry.ObjectCollections() {
		r.versions[collection] = watermark.NewVersions()
	}
	return r
}

// WithSystemNamespace returns a reader that shares r's cache and marks, and finds platform-wide policies there.
func WithSystemNamespace(r *Reader, namespace string) *Reader {
	with := *r
	with.systemNamespace = namespace
	return &with
}

// Batched returns a context in which reads from Kubernetes share their calls: the pods of a hundred rollouts cost one
// list. It keeps what it has read, so it is for one request that writes nothing.
func Batched(ctx context.Context) context.Context {
	return listcache.NewContext(ctx, listcache.NewPodLimit())
}

// Stored makes later reads show at least this version of the object.
func (r *Reader) Stored(object client.Object) {
	r.raiseMark(object, watermark.Version{Number: entry.Version(object)})
}

// Deleted keeps later reads from showing this version of the object, or an older one.
func (r *Reader) Deleted(object client.Object) {
	r.raiseMark(object, watermark.Version{Number: entry.Version(object), Deleted: true})
}

func (r *Reader) raiseMark(object client.Object, to watermark.Version) {
	if r.cache == nil {
		return
	}
	name := entry.NameOf(object)
	r.versions[name.Collection].Raise(name.Key, to)
	r.outages.recordAnswer()
}

// liveBuilder returns a builder that reads from Kubernetes.
func (r *Reader) liveBuilder() *entry.Builder { return entry.NewBuilder(read.Live(r.kube), time.Now()) }
