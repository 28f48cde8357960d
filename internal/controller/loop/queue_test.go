package loop

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestNamespacesTakeTurns(t *testing.T) {
	queue := newQueue("test", workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	defer queue.ShutDown()
	add := func(keys ...string) {
		for _, key := range keys {
			namespace, name, _ := strings.Cut(key, "/")
			queue.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}})
		}
	}
	var served []string
	serve := func(count int) {
		for range count {
			request, _ := queue.Get()
			served = append(served, request.String())
			queue.Done(request)
		}
	}

	add("busy/1", "busy/2", "busy/3", "busy/4", "busy/2", "shop/web", "shop/api")
	serve(3)
	add("blog/web")
	serve(queue.Len())

	want := []string{"busy/1", "shop/web", "busy/2", "shop/api", "busy/3", "blog/web", "busy/4"}
	if !slices.Equal(served, want) {
		t.Errorf("the order is %v, want %v", served, want)
	}
}
