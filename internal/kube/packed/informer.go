package packed

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pageSize is how many objects are asked for at a time, once a list has broken off.
const pageSize = 500

// informer keeps a store current. It implements cache.Informer.
type informer[T any, P message[T]] struct {
	*store[T, P]
	server   rest.Interface
	resource string
	decoder  runtime.Decoder
	// itemsOf returns the items of the kind's list type.
	itemsOf func(client.ObjectList) *[]T

	// needsPages is only used by the reflector, which makes one call at a time.
	needsPages bool
	isStopped  atomic.Bool
}

func (n *informer[T, P]) run(ctx context.Context) {
	defer n.isStopped.Store(true)
	source := toolscache.NewListWatchFromClient(n.server, n.resource, metav1.NamespaceAll, fields.Everything())
	source.ListWithContextFunc = n.listFromServer
	reflector := toolscache.NewReflectorWithOptions(
		toolscache.ToListWatcherWithWatchListSemantics(source, n), new(T), n.store,
		toolscache.ReflectorOptions{Name: n.resource})
	var running sync.WaitGroup
	running.Go(func() { reflector.RunWithContext(ctx) })
	running.Go(func() { wait.Until(n.sweep, sweepInterval, ctx.Done()) })
	running.Wait()
}

// IsWatchListSemanticsUnSupported has the reflector list before it watches, as every version of Kubernetes allows. So
// an open watch also means that the list before it is in the store.
func (n *informer[T, P]) IsWatchListSemanticsUnSupported() bool { return true }

// listFromServer returns a list of entries, each packed as soon as its object has arrived. It follows the pages itself,
// since a reflector that has asked for no limit may take one page for the whole.
func (n *informer[T, P]) listFromServer(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
	if n.needsPages {
		o = metav1.ListOptions{Limit: pageSize} // With a resourceVersion, kube-apiserver may ignore the limit.
	}
	n.needsPages = false
	list := &internalversion.List{}
	for {
		if err := n.appendPage(ctx, o, list); err != nil {
			return nil, err
		}
		if list.Continue == "" {
			return list, nil
		}
		o = metav1.ListOptions{Limit: pageSize, Continue: list.Continue}
	}
}

func (n *informer[T, P]) appendPage(ctx context.Context, o metav1.ListOptions, list *internalversion.List) error {
	body, err := n.server.Get().Resource(n.resource).VersionedParams(&o, metav1.ParameterCodec).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	list.ListMeta, err = n.eachListed(bufio.NewReader(body), func(object P) error {
		e, err := n.listed(object)
		list.Items = append(list.Items, e)
		return err
	})
	if err != nil {
		// kube-apiserver ends a reply after a minute, which a slow reader of a large cluster would never beat.
		n.needsPages = true
		return fmt.Errorf("reading the list of %s: %w", n.resource, err)
	}
	return nil
}

func (n *informer[T, P]) eachListed(body *bufio.Reader, each func(P) error) (metav1.ListMeta, error) {
	if prefix, _ := body.Peek(len(protobufPrefix)); string(prefix) != protobufPrefix {
		return n.eachDecoded(body, each)
	}
	return readList(body, n.kind.Kind+"List", func(item []byte) error {
		object := P(new(T))
		if err := object.Unmarshal(item); err != nil {
			return err
		}
		return each(object)
	})
}

// eachDecoded reads a whole list at once, for a proxy that answers only in JSON.
func (n *informer[T, P]) eachDecoded(body io.Reader, each func(P) error) (metadata metav1.ListMeta, err error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return metadata, err
	}
	decoded, kind, err := n.decoder.Decode(text, nil, nil)
	if err != nil {
		return metadata, err
	}
	if kind.Kind != n.kind.Kind+"List" {
		return metadata, fmt.Errorf("the reply is no %sList", n.kind.Kind)
	}
	list := decoded.(client.ObjectList)
	metadata = metav1.ListMeta{ResourceVersion: list.GetResourceVersion(), Continue: list.GetContinue()}
	return metadata, meta.EachListItem(list, func(item runtime.Object) error { return each(item.(P)) })
}

func (n *informer[T, P]) list(ctx context.Context, into client.ObjectList, o *client.ListOptions) error {
	objects, err := n.matching(ctx, o)
	if err != nil {
		return err
	}
	items := make([]T, len(objects))
	for i, object := range objects {
		n.copyInto(&items[i], object, o.UnsafeDisableDeepCopy)
	}
	*n.itemsOf(into) = items
	return nil
}

// AddEventHandler implements cache.Informer. The handler must not block, or add another. Of the objects that are there
// already, it is shown only those that Tidegate has marked.
func (n *informer[T, P]) AddEventHandler(
	events toolscache.ResourceEventHandler,
) (toolscache.ResourceEventHandlerRegistration, error) {
	n.addHandler(events)
	return n, nil
}

// AddEventHandlerWithResyncPeriod implements cache.Informer, but there are no resyncs.
func (n *informer[T, P]) AddEventHandlerWithResyncPeriod(
	events toolscache.ResourceEventHandler, _ time.Duration,
) (toolscache.ResourceEventHandlerRegistration, error) {
	return n.AddEventHandler(events)
}

// AddEventHandlerWithOptions implements cache.Informer, but there are no resyncs.
func (n *informer[T, P]) AddEventHandlerWithOptions(
	events toolscache.ResourceEventHandler, _ toolscache.HandlerOptions,
) (toolscache.ResourceEventHandlerRegistration, error) {
	return n.AddEventHandler(events)
}

// RemoveEventHandler implements cache.Informer. A handler lives as long as its cache.
func (n *informer[T, P]) RemoveEventHandler(toolscache.ResourceEventHandlerRegistration) error {
	return fmt.Errorf("removing a handler of %s: %w", n.resource, errors.ErrUnsupported)
}

// AddIndexers implements cache.Informer. Indexes are added with IndexField.
func (n *informer[T, P]) AddIndexers(toolscache.Indexers) error {
	return fmt.Errorf("adding indexers of %s: %w", n.resource, errors.ErrUnsupported)
}

// HasSynced implements cache.Informer.
func (n *informer[T, P]) HasSynced() bool { return toolscache.IsDone(n.synced) }

// HasSyncedChecker implements cache.Informer.
func (n *informer[T, P]) HasSyncedChecker() toolscache.DoneChecker { return n.synced }

// IsStopped implements cache.Informer.
func (n *informer[T, P]) IsStopped() bool { return n.isStopped.Load() }
