package loop

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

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

func TestAReconcileSettlesTheDelayedRequestsBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := newQueue("", workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		defer queue.ShutDown()
		request := reconcile.Request{NamespacedName: types.NamespacedName{Namespace: "shop", Name: "web"}}
		wantAfter := func(wait time.Duration, want int) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			if got := queue.Len(); got != want {
				t.Fatalf("%d requests are ready, want %d", got, want)
			}
		}

		queue.AddAfter(request, time.Minute)
		queue.AddAfter(request, time.Second)
		queue.AddAfter(request, time.Hour)
		wantAfter(time.Second, 1)
		queue.Get()
		queue.Done(request)
		wantAfter(2*time.Hour, 0)

		queue.AddAfter(request, time.Second)
		queue.AddAfter(request, 0)
		queue.Get()
		queue.AddAfter(request, time.Minute) // This one comes during the reconcile, which may have missed its cause.
		queue.Done(request)
		wantAfter(time.Second, 0)
		wantAfter(time.Minute, 1)
	})
}
