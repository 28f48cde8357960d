package api

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAMistypedDryRunNeverWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	pools := "/api/v1/namespaces/" + s.namespace + "/standbypools/"
	malformed := []string{"dryRun=true%", "dryRun=true;", "a=b;dryRun=true", "dryRun%=true", "dryRun=false&dryRun=true"}
	for _, query := range malformed {
		reply := s.admin.Do(http.MethodPut, pools+"p?"+query, pool)
		wantRefusal(t, reply, "INVALID", "query")
		if reply.Status != http.StatusBadRequest {
			t.Errorf("?%s: got status %d", query, reply.Status)
		}
	}
	misspelt := []string{
		"dry-run=true", "DryRun=true", "dryRun=", "dryRun=All", "dryRun=true?", "?dryRun=true", "dryRun%3Dtrue",
	}
	for _, query := range misspelt {
		wantRefusal(t, s.admin.Do(http.MethodPut, pools+"p?"+query, pool), "INVALID")
	}
	for _, query := range []string{"phase=Paused%", "phase=Paused&phase=Failed"} {
		wantRefusal(t, s.admin.Do(http.MethodGet, s.path+"?"+query, nil), "INVALID", "query")
	}

	put := fmt.Sprintf(`{putStandbyPool(namespace: %q, name: "p", spec: {%s, replicas: 1}%%s) {name}}`,
		s.namespace, otherTarget)
	plain := "mutation" + fmt.Sprintf(put, "")
	withVariable := "mutation($dryRun: Boolean = false)" + fmt.Sprintf(put, ", dryRun: $dryRun")
	for _, reply := range []rig.Reply{
		s.admin.Do(http.MethodPost, "/graphql?dryRun=true", map[string]any{"query": plain}),
		s.admin.Do(http.MethodPost, "/graphql", map[string]any{"query": plain, "dryRun": true}),
		s.admin.GraphQL(plain, map[string]any{"dryRun": true}),
		s.admin.GraphQL(withVariable, map[string]any{"dry_run": true}),
		s.admin.GraphQL(withVariable, map[string]any{"dryRun": nil}),
	} {
		wantRefusal(t, reply, "INVALID", "dryRun")
	}
	wantRefusal(t, s.admin.GraphQL(withVariable, map[string]any{"dryRun": true, "unused": 1}), "")
	s.wantNothingStored()

	s.admin.Do(http.MethodPut, pools+"kept", pool).Want(t, http.StatusCreated)
	for _, body := range []string{`{"dryRun": ["All"]}`, "dryRun=true"} {
		wantRefusal(t, s.admin.Do(http.MethodDelete, pools+"kept", body, "Content-Type", formType), "INVALID",
			"no body")
	}
	s.admin.Do(http.MethodDelete, pools+"kept", "{}").Want(t, http.StatusOK)
}
