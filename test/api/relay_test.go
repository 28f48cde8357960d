package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const refetch = `query($id: ID!) {node(id: $id) {id type: __typename}}`

type node struct{ ID, Type string }

func nodeOf(t *testing.T, c *rig.Client, id string) *node {
	t.Helper()
	var data struct{ Node *node }
	query(t, c, refetch, map[string]any{"id": id}, &data)
	return data.Node
}

// refetchesEveryType needs an object called r of each type.
func (s *site) refetchesEveryType(t *testing.T) {
	platform := server.As(s.Token("platform", "*=admin"))
	stranger := server.As(s.Token("stranger", "elsewhere=admin"))
	found := map[string]node{}
	const selection = `(namespace: $ns, name: "r") {id type: __typename}`
	variables := map[string]any{"ns": s.namespace}
	query(t, platform, fmt.Sprintf(`query($ns: String!) {rollout%[1]s rolloutGroup%[1]s rolloutPolicy%[1]s
		sidecarSet%[1]s standbyPool%[1]s placement%[1]s workload%[1]s cluster(name: "r") {id type: __typename}}`,
		selection), variables, &found)
	var more struct {
		Bindings struct{ Nodes []node }
		Type     struct{ PossibleTypes []struct{ Name string } }
	}
	query(t, platform, `query($ns: String!) {bindings(namespace: $ns) {nodes {id type: __typename}}
		type: __type(name: "Node") {possibleTypes {name}}}`, variables, &more)
	found["binding"] = more.Bindings.Nodes[0]
	if len(found) != len(more.Type.PossibleTypes) {
		t.Errorf("%v are tried of %v", found, more.Type.PossibleTypes)
	}
	for _, want := range found {
		if got := nodeOf(t, platform, want.ID); got == nil || *got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		wantRefusal(t, stranger.GraphQL(refetch, map[string]any{"id": want.ID}), "FORBIDDEN")
	}
}

func TestAnIDNamesOneObjectAndNeverADryRunsResult(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.putPolicy("r", policyOfNone)
	idOf := func(operation string) string {
		var data struct{ It node }
		query(t, s.admin, fmt.Sprintf(operation, s.namespace), nil, &data)
		return data.It.ID
	}
	const read = `{it: rolloutPolicy(namespace: %q, name: "r") {id}}`
	first := idOf(read)
	tried := idOf(`mutation {it: deleteRolloutPolicy(namespace: %q, name: "r", dryRun: true) {id}}`)
	if tried == first || nodeOf(t, s.admin, tried) != nil {
		t.Error("a dry run's result passes for the object")
	}
	if deleted := idOf(`mutation {it: deleteRolloutPolicy(namespace: %q, name: "r") {id}}`); deleted != first {
		t.Error("a mutation's result has another id than the object")
	}
	if got := nodeOf(t, s.admin, first); got != nil {
		t.Errorf("the deleted policy is %v", got)
	}
	s.putPolicy("r", policyOfNone)
	if idOf(read) == first || nodeOf(t, s.admin, first) != nil {
		t.Error("a new policy of the same name passes for the first")
	}
	// The last two are "Pod:a:b:::" and "Binding:::::".
	for _, id := range []string{"", "r", "a/b", first[:8], "UG9kOmE6Yjo6Og", "QmluZGluZzo6Ojo6"} {
		wantRefusal(t, s.admin.GraphQL(refetch, map[string]any{"id": id}), "INVALID", "not an id")
	}
}

func TestEachEdgesCursorLeadsOnFromItsNode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	type edge struct {
		Cursor string
		Node   struct{ Name string }
	}
	podsAfter := func(cursor any) []edge {
		var data struct {
			Workload struct{ Pods struct{ Edges []edge } }
		}
		query(t, s.admin, `query($ns: String!, $after: String) {workload(namespace: $ns, name: "web") {
			pods(after: $after) {edges {cursor node {name}}}}}`,
			map[string]any{"ns": s.namespace, "after": cursor}, &data)
		return data.Workload.Pods.Edges
	}
	all := podsAfter(nil)
	if len(all) != 3 {
		t.Fatalf("the pods are %v", all)
	}
	for i, from := range all {
		if rest := podsAfter(from.Cursor); !slices.Equal(rest, all[i+1:]) {
			t.Errorf("after %v come %v", from, rest)
		}
	}
}

// awaitFields waits until a field of Query, with namespace as its first argument, answers with this JSON.
func (s *site) awaitFields(c *rig.Client, field, arguments, selection, want string) {
	s.t.Helper()
	rig.Eventually(s.t, want, func() error {
		var data struct{ It json.RawMessage }
		text := fmt.Sprintf(`{it: %s(namespace: %q, %s) {%s}}`, field, s.namespace, arguments, selection)
		query(s.t, c, text, nil, &data)
		if string(data.It) != want {
			return fmt.Errorf("got %s", data.It)
		}
		return nil
	})
}

func TestAWorkloadLinksToWhatConcernsItAndSaysWhyItCannotBeRolledOut(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	await := func(role, selection, want string) {
		t.Helper()
		s.awaitFields(s.as(role), "workload", `name: "web"`, selection, want)
	}
	const eligibility = `canRollOut obstacle {reason}`
	await("operator", eligibility+` liveRollout {name} rolloutPolicy {name} pool {name} rollouts {totalCount}`,
		`{"canRollOut":true,"obstacle":null,"liveRollout":null,"rolloutPolicy":null,"pool":null,`+
			`"rollouts":{"totalCount":0}}`)
	await("viewer", eligibility, `{"canRollOut":false,"obstacle":{"reason":"Forbidden"}}`)

	s.putPolicy("all", `{"selector": {}}`)
	const emptyPool = `{"target": {"kind": "Deployment", "name": "web"}, "replicas": 0}`
	s.admin.Do(http.MethodPut, s.at("standbypools/warm"), emptyPool).WantPut(t)
	r := s.admin.Start(t, s.namespace, gated)
	r.AwaitGate(0)
	await("operator", eligibility+` liveRollout {name workload {name}} rolloutPolicy {name} pool {name}`,
		`{"canRollOut":false,"obstacle":{"reason":"Busy"},"liveRollout":{"name":"r","workload":{"name":"web"}},`+
			`"rolloutPolicy":{"name":"all"},"pool":{"name":"warm"}}`)
	var pods store.Page[store.Pod]
	s.admin.Do(http.MethodGet, s.at("workloads/web/pods"), nil).Decode(t, &pods)
	if updated := slices.DeleteFunc(pods.Items, func(p store.Pod) bool { return !p.Updated }); len(updated) != 1 {
		t.Errorf("the updated pods are %v", updated)
	}

	r.Do("resume")
	r.Await(store.PhaseSucceeded, "Completed")
	undo := func(name string) *rig.Rollout {
		body := fmt.Sprintf(`{"name": %q, "batches": [{"replicas": 1, "pause": true}]}`, name)
		s.admin.Do(http.MethodPost, r.Path+"/undo", body).Want(t, http.StatusCreated)
		return s.admin.Rollout(t, s.namespace, name)
	}
	back := undo("back")
	s.awaitFields(s.admin, "rollout", `name: "r"`, "undoneBy", `{"undoneBy":"back"}`)
	back.Do("abort")
	back.Await(store.PhaseRolledBack, "Aborted")
	s.awaitFields(s.admin, "rollout", `name: "r"`, "undoneBy", `{"undoneBy":null}`)
	await("viewer", `rollouts {nodes {name}}`, `{"rollouts":{"nodes":[{"name":"back"},{"name":"r"}]}}`)

	s.putPolicy("all", `{selector: {}, rules: {freezes: [
		{name: sale, from: "2020-01-01T00:00:00Z", until: "2099-01-01T00:00:00Z"}]}}`)
	await("operator", `obstacle {reason freeze {name until}}`,
		`{"obstacle":{"reason":"Frozen","freeze":{"name":"sale","until":"2099-01-01T00:00:00Z"}}}`)
	_, err := s.Kubectl("rollout", "pause", "deployment/web", "--namespace", s.namespace)
	rig.Must(t, err)
	await("operator", eligibility, `{"canRollOut":false,"obstacle":{"reason":"Unsupported"}}`)
}

func TestWhetherMyApprovalWouldCountAgreesWithTheWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.putPolicy("sre", `{selector: {}, rules: {approvers: {groups: [sre], count: 2, notCreator: true}}}`)
	s.putPolicy("qa", `{selector: {}, rules: {approvers: {groups: [qa]}}}`)
	as := func(subject, role string, groups ...string) *rig.Client {
		return server.As(s.TokenIn(subject, groups, s.namespace+"="+role))
	}
	r := as("creator", "operator").Start(t, s.namespace, gated)
	r.AwaitGate(0)
	for _, step := range []struct {
		approver *rig.Client
		// refusal is empty for an approval that counts.
		refusal string
	}{
		{as("reader", "viewer", "sre"), "role operator"},
		{as("outsider", "admin"), "none of the groups"},
		{as("first-qa", "operator", "qa"), ""},
		{as("second-qa", "operator", "qa"), "none of the groups"},
		{as("creator", "operator", "sre"), "created the rollout"},
		{as("first-sre", "operator", "sre"), ""},
		{as("first-sre", "operator", "sre"), "already"},
		{as("second-sre", "operator", "sre"), ""},
	} {
		var data struct {
			Rollout struct {
				ViewerCanApprove      bool
				ViewerApprovalRefusal string
			}
		}
		const text = `{rollout(namespace: %q, name: "r") {viewerCanApprove viewerApprovalRefusal}}`
		query(t, step.approver, fmt.Sprintf(text, s.namespace), nil, &data)
		rig.WantWords(t, data.Rollout.ViewerApprovalRefusal, step.refusal)
		reply := step.approver.Do(http.MethodPost, r.Path+"/resume", nil)
		counts := step.refusal == ""
		if data.Rollout.ViewerCanApprove != counts || (reply.Status == http.StatusOK) != counts {
			t.Errorf("want %q, but the advice is %+v, and the write gets %s", step.refusal, data.Rollout, reply)
		}
	}
	s.awaitFields(s.admin, "rollout", `name: "r"`, "viewerCanApprove viewerApprovalRefusal",
		`{"viewerCanApprove":false,"viewerApprovalRefusal":null}`)
}
