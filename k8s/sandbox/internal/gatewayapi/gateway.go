package gatewayapi

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	controllerName = "sandbox.tidegate.dev/gateway"
	// resync is how soon a write that has failed is made again.
	resync = time.Second
)

// route is what the kinds of route have in common.
type route struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec   gatewayv1.CommonRouteSpec `json:"spec"`
	Status gatewayv1.RouteStatus     `json:"status"`
}

// Simulate reports each generation of the namespace's routes as accepted by all their parents, and carries no request.
// The empty namespace stands for all. stop returns after the last write.
func Simulate(client dynamic.Interface, namespace string, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(logr.NewContextWithSlogLogger(context.Background(), log))
	var running sync.WaitGroup
	for _, resource := range Routes {
		routes := client.Resource(resourceOf(resource))
		changed := func(object any) {
			// A write that was cancelled could still be stored after stop has returned.
			err := confirm(context.WithoutCancel(ctx), routes, object.(*unstructured.Unstructured))
			if err != nil && !apierrors.IsNotFound(err) {
				log.Warn("confirming a route", "error", err)
			}
		}
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: source(routes.Namespace(namespace)),
			ObjectType:    &unstructured.Unstructured{},
			ResyncPeriod:  resync,
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc:    changed,
				UpdateFunc: func(_, object any) { changed(object) },
			},
		})
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func source(routes dynamic.ResourceInterface) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			return routes.List(ctx, o)
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return routes.Watch(ctx, o)
		},
	}
}

func confirm(
	ctx context.Context,
	routes dynamic.NamespaceableResourceInterface,
	seen *unstructured.Unstructured,
) error {
	var r route
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(seen.Object, &r); err != nil {
		return err
	}
	if len(r.Spec.ParentRefs) == 0 || r.isConfirmed() {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"status": r.accepted()})
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: "sandbox-gateway"}
	_, err = routes.Namespace(r.Namespace).Patch(ctx, r.Name, types.MergePatchType, patch, options, "status")
	return err
}

func (r *route) isConfirmed() bool {
	if len(r.Status.Parents) == 0 {
		return false
	}
	accepted := meta.FindStatusCondition(r.Status.Parents[0].Conditions, string(gatewayv1.RouteConditionAccepted))
	return accepted != nil && accepted.ObservedGeneration == r.Generation
}

func (r *route) accepted() (status gatewayv1.RouteStatus) {
	holds := func(kind gatewayv1.RouteConditionType) metav1.Condition {
		return metav1.Condition{
			Type:               string(kind),
			Status:             metav1.ConditionTrue,
			Reason:             string(kind),
			ObservedGeneration: r.Generation,
			LastTransitionTime: r.CreationTimestamp,
		}
	}
	for _, parent := range r.Spec.ParentRefs {
		status.Parents = append(status.Parents, gatewayv1.RouteParentStatus{
			ParentRef:      parent,
			ControllerName: controllerName,
			Conditions: []metav1.Condition{
				holds(gatewayv1.RouteConditionAccepted),
				holds(gatewayv1.RouteConditionResolvedRefs),
			},
		})
	}
	return status
}
