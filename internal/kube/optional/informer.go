package optional

import (
	"context"
	"errors"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// firstListTimeout bounds how long a kind that cannot be listed delays the start of every controller.
const firstListTimeout = 10 * time.Second

// CRDs is the resource that an informer watches in the place of a kind that is absent.
var CRDs = schema.GroupVersionResource{
	Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
}

// NewInformer is the option of that name for a controller-runtime cache. The informer of an optional kind covers all
// namespaces.
func (c Client) NewInformer(
	source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	if kind, isOptional := example.(Kind); isOptional {
		source = &listerWatcher{client: c, example: example, kind: kind}
	}
	return cache.NewSharedIndexInformer(source, example, resync, indexers)
}

// listerWatcher serves one reflector, which never makes two calls at once.
type listerWatcher struct {
	client  Client
	example runtime.Object
	kind    Kind

	hasListed bool
	// served is the list kind and version of the last list. It is empty if the kind was absent.
	served schema.GroupVersionKind
}

// IsWatchListSemanticsUnSupported has the reflector call List, which picks the version.
func (l *listerWatcher) IsWatchListSemanticsUnSupported() bool { return true }

func (l *listerWatcher) List(options metav1.ListOptions) (runtime.Object, error) {
	return l.ListWithContext(context.Background(), options)
}

func (l *listerWatcher) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return l.WatchWithContext(context.Background(), options)
}

// ListWithContext never fails the first time. No controller starts until every informer has listed, and one of
// another project's kinds can fail for long, as when its conversion webhook is down.
func (l *listerWatcher) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	name, err := l.client.WithWatch.GroupVersionKindFor(l.example)
	if err != nil {
		return nil, err
	}
	list, err := l.client.Scheme().New(name.GroupVersion().WithKind(name.Kind + "List"))
	if err != nil {
		return nil, err
	}
	isFirst := !l.hasListed
	l.hasListed = true
	if isFirst {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, firstListTimeout)
		defer cancel()
	}
	err = l.client.List(ctx, list.(client.ObjectList))
	if err != nil && !isFirst {
		return nil, err
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		slog.WarnContext(ctx, "Starting without a kind that cannot be listed", "crd", crdOf(l.kind), "error", err)
	}
	l.served = list.GetObjectKind().GroupVersionKind()
	return list, nil
}

// WatchWithContext ends as expired whenever the kind may have come or gone. The reflector then lists again, and logs
// no error.
func (l *listerWatcher) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if l.served.Empty() {
		return l.watchCRD(ctx, options.TimeoutSeconds)
	}
	var raw unstructured.UnstructuredList
	raw.SetGroupVersionKind(l.served)
	events, err := l.client.Watch(ctx, &raw, &client.ListOptions{Raw: &options})
	if isUnserved(err) {
		return nil, apierrors.NewResourceExpired("the kind is no longer served")
	}
	if err != nil {
		return nil, err
	}
	return translate(events, l.typed), nil
}

func (l *listerWatcher) typed(event watch.Event) watch.Event {
	if event.Type == watch.Error {
		return event
	}
	object := l.example.DeepCopyObject()
	if err := decode(event.Object, object); err != nil {
		return watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}
	}
	return watch.Event{Type: event.Type, Object: object}
}

// watchCRD is silent until the CRD exists. A watch from no resourceVersion also reports one that is there already.
func (l *listerWatcher) watchCRD(ctx context.Context, timeoutSeconds *int64) (watch.Interface, error) {
	var crds metav1.PartialObjectMetadataList
	crds.SetGroupVersionKind(CRDs.GroupVersion().WithKind("CustomResourceDefinitionList"))
	options := &client.ListOptions{Raw: &metav1.ListOptions{TimeoutSeconds: timeoutSeconds}}
	events, err := l.client.Watch(ctx, &crds, options, client.MatchingFields{"metadata.name": crdOf(l.kind)})
	if err != nil {
		return nil, err
	}
	return translate(events, func(watch.Event) watch.Event {
		return watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("the CRD has changed").ErrStatus}
	}), nil
}

// translate is watch.Filter, except that it leaves no goroutine behind if it is stopped with an event unread.
func translate(in watch.Interface, each func(watch.Event) watch.Event) watch.Interface {
	events := make(chan watch.Event)
	out := watch.NewProxyWatcher(events)
	go func() {
		<-out.StopChan()
		in.Stop()
	}()
	go func() {
		defer close(events)
		for event := range in.ResultChan() {
			select {
			case events <- each(event):
			case <-out.StopChan():
				return
			}
		}
	}()
	return out
}
