package api

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheSameRequestReturnsTheFirstRollout(t *testing.T) {
	t.Parallel()
	ways := map[string][]string{"name": nil, "Idempotency-Key": {"Idempotency-Key", "build 7 / {naïve}*"}}
	for by, headers := range ways {
		s, body := newSite(t), gated
		if headers != nil {
			body = strings.Replace(gated, `"name": "r", `, "", 1)
		}
		replies := make([]rig.Reply, 6)
		var all sync.WaitGroup
		for i := range replies {
			all.Go(func() { replies[i] = s.admin.Do(http.MethodPost, s.path, body, headers...) })
		}
		all.Wait()
		slices.SortFunc(replies, func(a, b rig.Reply) int { return b.Status - a.Status })
		first := replies[0].View(t, http.StatusCreated)
		r := s.admin.Rollout(t, s.namespace, first.Name)
		r.Resize(`[{replicas: 1, pause: true}, {replicas: 2}]`).View(t, http.StatusOK)
		for _, reply := range append(replies[1:], s.admin.Do(http.MethodPost, s.path, body, headers...)) {
			if again := reply.View(t, http.StatusOK); again.UID != first.UID {
				t.Errorf("by %s, a repeat returned %s, not %s", by, again.Name, first.Name)
			}
		}
		wantRefusal(t, s.admin.Do(http.MethodPost, s.path, strings.Replace(body, "v2", "v3", 1), headers...),
			"CONFLICT", by)
		wantRefusal(t, s.admin.Do(http.MethodPost, s.path, strings.Replace(gated, `"r"`, `"second"`, 1)), "CONFLICT",
			"live rollout "+first.Name)
		if stored := s.stored(); len(stored) != 1 {
			t.Errorf("by %s, %q were stored", by, stored)
		}
	}
}

func TestARolloutOverGraphQL(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const actor = `<b>"Zoë"</b> {x} %s`
	api := server.As(s.Token(actor, s.namespace+"=operator"))
	type rollout struct {
		Phase   store.Phase
		Images  []struct{ Container, Image string }
		Batches []store.Batch
		History []store.HistoryEntry
		Pods    struct {
			TotalCount int
			Nodes      []struct{ Updated bool }
		}
	}
	run := func(operation, field, arguments string, variables map[string]any) rollout {
		t.Helper()
		var data struct{ R rollout }
		document := fmt.Sprintf(`%s {r: %s(%s)
			{phase images {container image} batches {replicas targetReplicas state gate}
			history {actor action} pods {totalCount nodes {updated}}}}`, operation, field, arguments)
		query(t, api, document, variables, &data)
		return data.R
	}
	ref, r := fmt.Sprintf(`namespace: %q, name: "r"`, s.namespace), api.Rollout(t, s.namespace, "r")

	got := run(
		"mutation ($input: CreateRolloutInput!)",
		"createRollout",
		"input: $input",
		map[string]any{"input": map[string]any{
			"namespace": s.namespace,
			"name":      "r",
			"target":    map[string]any{"kind": "Deployment", "name": "web"},
			"maxSurge":  "50%",
			"images": []any{
				map[string]any{"container": "app", "image": "web:v2"},
			},
			"batches": []any{map[string]any{"replicas": 1, "pause": true}},
		}},
	)
	if len(got.Batches) != 2 || got.Images[0].Image != "web:v2" || got.History[0].Actor != actor {
		t.Fatalf("the new rollout is %+v", got)
	}
	r.AwaitGate(0)
	got = run("mutation", "resizeBatches",
		ref+`, batches: [{replicas: 1, pause: true}, {replicas: "60%", pause: true}]`, nil)
	if diff := cmp.Diff([]store.Batch{
		{
			Replicas:       store.IntOrPercent{Value: 1},
			TargetReplicas: 1,
			State:          store.BatchWaiting,
			Gate:           store.GateApproval,
		},
		{Replicas: store.IntOrPercent{Value: 60, Percent: true}, TargetReplicas: 2, State: store.BatchPending},
		{Replicas: store.IntOrPercent{Value: 100, Percent: true}, TargetReplicas: 3, State: store.BatchPending},
	}, got.Batches); diff != "" {
		t.Error(diff)
	}
	run("mutation", "resumeRollout", ref+", batch: 0", nil)
	if got := run("mutation", "pauseRollout", ref, nil); got.Phase != store.PhasePaused {
		t.Errorf("after a pause it is %s", got.Phase)
	}
	wantRefusal(t, api.GraphQL(`mutation {retryRollout(`+ref+`) {name}}`, nil), "CONFLICT", "nothing to retry")
	run("mutation", "promoteRollout", ref, nil)
	r.Await(store.PhaseSucceeded, "Completed")
	rig.Eventually(t, "only new pods", func() error {
		pods := run("query", "rollout", ref, nil).Pods
		if pods.TotalCount != 3 || slices.Contains(pods.Nodes, struct{ Updated bool }{}) {
			return fmt.Errorf("they are %+v", pods)
		}
		return nil
	})

	undo := run("mutation", "undoRollout", ref+`, plan: {name: "back", batches: [{replicas: 1, pause: true}]}`, nil)
	if undo.Images[0].Image != "web:v1" {
		t.Errorf("the undo is %+v", undo)
	}
	run("mutation", "abortRollout", fmt.Sprintf(`namespace: %q, name: "back"`, s.namespace), nil)
	api.Rollout(t, s.namespace, "back").Await(store.PhaseRolledBack, "Aborted")
	query(t, api, `mutation {deleteRollout(`+ref+`) {name}}`, nil, &struct{}{})
	rig.Eventually(t, "the deletion", func() error {
		if code, _ := refusal(t, api.GraphQL(`{rollout(`+ref+`) {name}}`, nil)); code != "NOT_FOUND" {
			return fmt.Errorf("the code is %q", code)
		}
		return nil
	})
}

func TestGraphQLHasEveryRESTFieldAndDescribesItsOwn(t *testing.T) {
	t.Parallel()
	type field struct{ Name, Description string }
	var data struct {
		Schema struct {
			Types []struct {
				Name                            string
				Fields, InputFields, EnumValues []field
			}
		}
	}
	anyone := server.As(rig.Shared().Token("anyone", "a=viewer"))
	query(t, anyone, `{schema: __schema {types {name fields {name description} inputFields {name description} `+
		`enumValues {name description}}}}`, nil, &data)
	has := map[string]bool{}
	for _, kind := range data.Schema.Types {
		for _, f := range slices.Concat(kind.Fields, kind.InputFields, kind.EnumValues) {
			has[kind.Name+"."+f.Name] = true
			if f.Description == "" && !strings.HasPrefix(kind.Name, "__") {
				t.Errorf("%s.%s has no description", kind.Name, f.Name)
			}
		}
	}
	var description struct {
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	server.As("").Do(http.MethodGet, "/openapi.json", nil).Decode(t, &description)
	documented := []string{
		"Rollout", "Batch", "Check", "Pod", "HistoryEntry", "Condition", "StandbyPool", "StandbyPoolInput",
		"SidecarSet", "Sidecar", "PodSidecar", "RolloutInput", "PlanInput", "BatchInput", "CheckInput",
		"RolloutPolicy", "RolloutPolicyInput", "RolloutPlan", "RolloutPlanInput", "PlannedBatch", "PlannedCheck",
		"UnservedWorkload", "Workload", "FieldChange", "Revision",
	}
	for _, name := range documented {
		properties := slices.Collect(maps.Keys(description.Components.Schemas[name].Properties))
		name = strings.Replace(name, "RolloutInput", "CreateRolloutInput", 1)
		if len(properties) == 0 ||
			slices.ContainsFunc(properties, func(property string) bool { return !has[name+"."+property] }) {
			t.Errorf("%s lacks one of %q", name, properties)
		}
	}
}
