package rest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tidegate.dev/tidegate/store"
)

func TestEveryReplyIsWhatHumaWouldWrite(t *testing.T) {
	encode := jsonFormats()["application/json"].Marshal
	check := func(name string, body any) {
		t.Helper()
		var got, want strings.Builder
		if err := huma.DefaultJSONFormat.Marshal(&want, body); err != nil {
			t.Fatal(err)
		}
		if err := encode(&got, body); err != nil || got.String() != want.String() {
			t.Errorf("%s: got %.2000s, %v; want %.2000s", name, got.String(), err, want.String())
		}
	}
	// None of these changes gives the rollout another UID or resourceVersion.
	for name, change := range map[string]func(*store.Rollout){
		"the same":       func(*store.Rollout) {},
		"a pod is ready": func(r *store.Rollout) { r.UpdatedReadyReplicas++ },
		"stale":          func(r *store.Rollout) { r.MarkStale(time.Unix(1, 0)) },
		"repeated":       func(r *store.Rollout) { r.Repeated = true },
		"a dry run":      func(r *store.Rollout) { r.Changes = []store.FieldChange{} },
		"another batch":  func(r *store.Rollout) { r.Batches = []store.Batch{{TargetReplicas: 2}} },
		"too long":       func(r *store.Rollout) { r.Message = strings.Repeat("x", maxEncodedBytes) },
	} {
		view := store.Rollout{UID: "u", ResourceVersion: "7", Message: "<&>", Batches: []store.Batch{{}}}
		check("before "+name, &view)
		change(&view)
		check(name, &view)
		check(name+", again", &view)
	}
	check("no rollout", (*store.Rollout)(nil))
	check("a problem", NewProblem(http.StatusNotFound, "<&>"))
}
