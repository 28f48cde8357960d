//go:build linux

package sandbox

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
)

// patience bounds a wait that is expected to end in a moment, on a machine that may be very busy.
const patience = 90 * time.Second

// common is the sandbox of the tests that leave the control plane alone.
var common *Sandbox

func TestMain(m *testing.M) {
	if os.Getenv(ownerVariable) != "" {
		actAsOwner()
	}
	var err error
	common, err = Start(context.Background(), Options{
		Log:          os.Stderr,
		Audit:        true,
		Kubernetes:   os.Getenv("TIDEGATE_TEST_KUBERNETES"),
		FeatureGates: os.Getenv("TIDEGATE_TEST_FEATURE_GATES"),
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := common.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newNamespace returns a client of s and the name of a fresh namespace.
func newNamespace(t testing.TB, s *Sandbox) (kubernetes.Interface, string) {
	t.Helper()
	client, err := kubernetes.NewForConfig(s.Config())
	check(t, err)
	namespace, err := client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	check(t, err)
	return client, namespace.Name
}

type watcher interface {
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// watchFrom delivers every change after resourceVersion. From "0" it begins with the present state.
func watchFrom(t testing.TB, source watcher, resourceVersion string) watch.Interface {
	t.Helper()
	w, err := source.Watch(t.Context(), metav1.ListOptions{ResourceVersion: resourceVersion})
	check(t, err)
	t.Cleanup(w.Stop)
	return w
}

// await returns the first object from w that satisfies done.
func await[T runtime.Object](t testing.TB, w watch.Interface, what string, done func(T, watch.EventType) bool) T {
	t.Helper()
	var last T
	for timeout := time.After(patience); ; {
		select {
		case event := <-w.ResultChan():
			object, ok := event.Object.(T)
			if !ok {
				t.Fatalf("the watch ended before %s: %v", what, event.Object)
			}
			last = object
			if done(object, event.Type) {
				return object
			}
		case <-timeout:
			t.Fatalf("timed out waiting for %s; last seen: %v", what, last)
		}
	}
}
