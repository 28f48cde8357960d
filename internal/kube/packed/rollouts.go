package packed

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	kubejson "sigs.k8s.io/json"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

type newInformerFunc = func(
	toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers,
) toolscache.SharedIndexInformer

// withRolloutDecoder has the informer of rollouts decode its watch with a rolloutDecoder.
func withRolloutDecoder(server rest.Interface, next newInformerFunc) newInformerFunc {
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	watchRollouts := func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
		o.Watch = true
		body, err := server.Get().Resource("rollouts").VersionedParams(&o, metav1.ParameterCodec).Stream(ctx)
		if err != nil {
			return nil, err
		}
		return watch.NewStreamWatcher(newRolloutDecoder(body), reporter), nil
	}
	return func(
		source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers,
	) toolscache.SharedIndexInformer {
		if _, isRollout := example.(*v1alpha1.Rollout); isRollout {
			source = &toolscache.ListWatch{
				ListWithContextFunc:  toolscache.ToListerWithContext(source).ListWithContext,
				WatchFuncWithContext: watchRollouts,
			}
		}
		return next(source, example, resync, indexers)
	}
}

// rolloutDecoder reads the events of a watch in JSON. It knows their type, and so goes through each four times where
// client-go does ten times.
type rolloutDecoder struct {
	body   io.Closer
	events *json.Decoder
}

func newRolloutDecoder(body io.ReadCloser) rolloutDecoder {
	return rolloutDecoder{body: body, events: json.NewDecoder(body)}
}

// Decode implements watch.Decoder.
func (d rolloutDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event metav1.WatchEvent
	if err := d.events.Decode(&event); err != nil {
		return "", nil, err
	}
	var object runtime.Object = &v1alpha1.Rollout{}
	if watch.EventType(event.Type) == watch.Error {
		object = &metav1.Status{}
	}
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(event.Object.Raw, object); err != nil {
		return "", nil, err
	}
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // As client-go leaves it.
	return watch.EventType(event.Type), object, nil
}

// Close implements watch.Decoder.
func (d rolloutDecoder) Close() { _ = d.body.Close() }
