package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAWriteFromAStaleReadIsAConflict(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r, base := s.admin.Start(t, s.namespace, gated), "/api/v1/namespaces/"+s.namespace
	r.AwaitGate(0)
	s.admin.Do(http.MethodPut, base+"/standbypools/r", pool).Want(t, http.StatusCreated)
	s.admin.Do(http.MethodPut, base+"/sidecarsets/r", agent).Want(t, http.StatusCreated)
	s.admin.Do(http.MethodPut, base+"/placements/r", placed).Want(t, http.StatusCreated)
	s.putPolicy("r", policyOfNone)
	s.addGroup()
	plan := func(n int) string {
		return fmt.Sprintf(`{"batches": [{"replicas": 1, "pause": true}, {"replicas": %d}]}`, n)
	}

	// Only the controller's last write at the gate can come between this read and the first write.
	var tag string
	rig.Eventually(t, "the first resize", func() error {
		tag = s.admin.Do(http.MethodGet, r.Path, nil).Header.Get("ETag")
		reply := s.admin.Do(http.MethodPut, r.Path+"/batches", plan(2), "If-Match", tag)
		if reply.Status != http.StatusOK || reply.Header.Get("ETag") == tag {
			return fmt.Errorf("got %s", reply)
		}
		return nil
	})
	before := s.stored()
	for name, entry := range entries {
		words := strings.Fields(name)
		if entry.need != operator && entry.need != admin || strings.HasPrefix(name, "mutation create") {
			continue
		}
		placeholders := strings.NewReplacer("{namespace}", s.namespace, "/{name}", "/r",
			"{dry}", ", resourceVersion: "+tag)
		fill := placeholders.Replace
		if words[0] == "mutation" {
			wantRefusal(t, s.admin.GraphQL("mutation {"+words[1]+fill(entry.text)+"}", nil), "CONFLICT",
				"resourceVersion")
		} else {
			wantRefusal(t, s.admin.Do(words[0], fill(words[1]), entry.text, "If-Match", tag), "CONFLICT", "If-Match")
		}
	}
	wantRefusal(t, s.admin.Do(http.MethodPost, r.Path+"/abort", nil, "If-Match", ""), "INVALID", "empty")
	wantRefusal(t, s.admin.Do(http.MethodPut, base+"/standbypools/new", pool, "If-Match", "*"), "CONFLICT",
		"does not exist")
	if after := s.stored(); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("refused writes turned %q into %q", before, after)
	}
}

func TestEveryWriteIsInTheAuditLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path, named := s.path+"/r", fmt.Sprintf(`namespace: %q, name: "r"`, s.namespace)
	s.admin.Do(http.MethodPost, s.path, gated).Want(t, http.StatusCreated)
	s.as("viewer").Do(http.MethodPost, path+"/abort", nil)
	server.As("").Do(http.MethodDelete, path, nil)
	s.admin.Do(http.MethodPut, path+"/batches?dryRun=true", `{"batches": "hunter2`)
	twoCommands := `mutation {pauseRollout(` + named + `) {name: pods(first: 0) {totalCount}} ` +
		`retryRollout(` + named + `) {name}}`
	s.admin.GraphQL(twoCommands, nil)
	s.admin.GraphQL(`mutation {resizeBatches(`+named+`, batches: [{replicas: "half"}]) {name}}`, nil)
	s.admin.Subscribe(t, `mutation {promoteRollout(`+named+`, dryRun: true) {name}}`).Until("complete")
	forger := server.As(s.Token(s.namespace+"\nallowed=true", "a=admin"))
	forger.GraphQL(`mutation {abortRollout {name}}`, nil)
	for _, line := range []string{
		"subject=admin transport=rest operation=createRollout %s dryRun=false allowed=true",
		"subject=viewer transport=rest operation=abortRollout %s dryRun=false allowed=false code=FORBIDDEN",
		`subject="" transport=rest operation=deleteRollout %s dryRun=false allowed=false code=UNAUTHENTICATED`,
		"subject=admin transport=rest operation=resizeBatches %s dryRun=true allowed=false code=INVALID",
		"subject=admin transport=graphql operation=pauseRollout %s dryRun=false allowed=true",
		"subject=admin transport=graphql operation=retryRollout %s dryRun=false allowed=false code=CONFLICT",
		"subject=admin transport=graphql operation=resizeBatches %s dryRun=false allowed=false code=INVALID",
		"subject=admin transport=graphql operation=promoteRollout %s dryRun=true allowed=true",
		`subject="` + s.namespace + `\nallowed=true" transport=graphql operation=unread`,
	} {
		want := "msg=Audit " + strings.Replace(line, "%s", "namespace="+s.namespace+" name=r", 1)
		rig.Eventually(t, want, func() error {
			if n := strings.Count(server.Log(), want); n != 1 {
				return fmt.Errorf("the log has it %d times", n)
			}
			return nil
		})
	}
	if strings.Contains(server.Log(), "hunter2") {
		t.Error("the log quotes a body")
	}
}

func TestAFrontendLearnsWhatItsFormsNeed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Create(t, rig.StatefulSet(s.namespace, "web", "db:v1", 2))
	poolOfWeb := strings.Replace(pool, "other", "web", 1)
	s.admin.Do(http.MethodPut, "/api/v1/namespaces/"+s.namespace+"/standbypools/warm", poolOfWeb).
		Want(t, http.StatusCreated)
	s.admin.Start(t, s.namespace, gated).AwaitGate(0)
	api := server.As(s.Token("ada", s.namespace+"=operator", "missing=admin"))
	overview := api.GraphQL(`{viewer {subject grants {namespace role}} namespaces {nodes {name role}}
		workloads {nodes {kind replicas containers {name image} rollout standbyPool}}}`, nil)
	rig.WantWords(
		t,
		overview.String(),
		`"subject":"ada","grants":[{"namespace":"missing","role":"admin"},`,
		`"namespaces":{"nodes":[{"name":"`+s.namespace+`","role":"operator"}]}`,
		`{"kind":"Deployment","replicas":3,"containers":[{"name":"app","image":"web:v2"}],"rollout":"r",`+
			`"standbyPool":"warm"}`,
		`{"kind":"StatefulSet","replicas":2,"containers":[{"name":"app","image":"db:v1"}],"rollout":null,`+
			`"standbyPool":null}`,
	)
	var first, second store.Page[store.Workload]
	api.Do(http.MethodGet, "/api/v1/workloads?limit=1", nil).Decode(t, &first)
	api.Do(http.MethodGet, "/api/v1/workloads?limit=1&after="+first.Next, nil).Decode(t, &second)
	if second.Total != 2 || second.Next != "" || second.Items[0].Kind != store.KindStatefulSet {
		t.Errorf("the pages are %+v and %+v", first, second)
	}
}
