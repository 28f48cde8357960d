package publish

import (
	"context"
	"io"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	podsPath        = "/api/v1/pods"
	deploymentsPath = "/apis/apps/v1/deployments"
	// optionalPath is of a CRD that no view is built from. Its resource has the same name as one that views need.
	optionalPath = "/apis/example.com/v1/deployments"
)

var viewSources = []schema.GroupVersionResource{
	{Version: "v1", Resource: "pods"},
	{Group: "apps", Version: "v1", Resource: "deployments"},
}

func TestTheLeaseDependsOnlyOnTheWatchesBehindViews(t *testing.T) {
	for _, c := range []struct {
		name string
		// happen starts from open watches of pods and of Deployments, and gets the latter.
		happen  func(t *testing.T, w *Watches, deployments io.Closer)
		renewed bool
	}{
		{"nothing", func(*testing.T, *Watches, io.Closer) {}, true},
		{"an optional CRD is absent", func(t *testing.T, w *Watches, _ io.Closer) {
			startWatch(t, w, optionalPath, http.StatusNotFound)
		}, true},
		{"an optional CRD is removed", func(t *testing.T, w *Watches, _ io.Closer) {
			_ = startWatch(t, w, optionalPath, http.StatusOK).Close()
			startWatch(t, w, optionalPath, http.StatusNotFound)
		}, true},
		{"a needed watch closes", func(_ *testing.T, _ *Watches, deployments io.Closer) {
			_ = deployments.Close()
		}, false},
		{"a needed watch closes and is refused", func(t *testing.T, w *Watches, deployments io.Closer) {
			_ = deployments.Close()
			startWatch(t, w, deploymentsPath, http.StatusForbidden)
		}, false},
		{"a needed watch closes and comes back", func(t *testing.T, w *Watches, deployments io.Closer) {
			_ = deployments.Close()
			startWatch(t, w, deploymentsPath, http.StatusOK)
		}, true},
		{"a needed watch of one namespace is refused", func(t *testing.T, w *Watches, _ io.Closer) {
			startWatch(t, w, "/api/v1/namespaces/shop/pods", http.StatusForbidden)
		}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &Watches{}
				startWatch(t, w, podsPath, http.StatusOK)
				deployments := startWatch(t, w, deploymentsPath, http.StatusOK)
				l := &liveness{watches: w, ping: func(context.Context) error { return nil }}
				go l.run(t.Context(), &recordingCache{resources: viewSources}, func() {})
				synctest.Wait()
				first := l.confirmedAt()
				if first.IsZero() {
					t.Fatal("open watches were not confirmed")
				}

				c.happen(t, w, deployments)
				time.Sleep(10 * heartbeat)
				if renewed := l.confirmedAt().After(first); renewed != c.renewed {
					t.Errorf("renewed is %t, want %t", renewed, c.renewed)
				}
			})
		})
	}
}

func TestAWatchCountsOnceItHasBegunAndCaughtUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &Watches{}
		want := func(when string, open bool) {
			t.Helper()
			if w.areOpen(viewSources) != open {
				t.Errorf("%s: open is %t", when, !open)
			}
		}
		const proxy = "/clusters/east"
		pods := startWatch(t, w, proxy+podsPath, http.StatusOK)
		want("before one watch has begun", false)
		startWatch(t, w, proxy+deploymentsPath, http.StatusOK)
		want("when both have begun", true)
		_ = pods.Close()
		startWatch(t, w, proxy+podsPath, http.StatusOK)
		want("when one has just come back", false)
		time.Sleep(2 * catchUpTime)
		want("when it has caught up", true)
	})
}

func TestThePublisherRecordsWhatViewsAreBuiltFrom(t *testing.T) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme, kruise.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	sources := &recordingCache{
		Cache:  &informertest.FakeInformers{Scheme: scheme},
		mapper: testrestmapper.TestOnlyStaticRESTMapper(scheme),
		scheme: scheme,
	}
	if err := new(publisher).watchSources(t.Context(), sources); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, resource := range sources.resources {
		got = append(got, resource.Resource)
	}
	for _, anyOf := range sources.optional {
		got = append(got, anyOf[0].Resource)
	}
	want := []string{"rollouts", "pods", "replicasets", "nodes", "namespaces", "standbypools", "clusters", "bindings"}
	for _, k := range kind.All() {
		want = append(want, k.Resource)
	}
	for _, resource := range want {
		if !slices.Contains(got, resource) {
			t.Errorf("the lease does not depend on %s, only on %v", resource, got)
		}
	}
}

// startWatch sends a watch through w to a transport that answers with the status, and returns the response's body.
func startWatch(t *testing.T, w *Watches, path string, status int) io.Closer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, path+"?watch=true", nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := w.Wrap(answerWith(status)).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response.Body
}

type answerWith int

func (status answerWith) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: int(status), Body: http.NoBody}, nil
}
