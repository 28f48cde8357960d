package api

import (
	"net/http"
	"testing"
)

func TestAPutWithVersionZeroOnlyCreates(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	bodies := map[string]string{
		"standbypools":    pool,
		"sidecarsets":     agent,
		"placements":      placed,
		"rolloutpolicies": `{"selector": {}}`,
	}
	for resource, body := range bodies {
		path := "/api/v1/namespaces/" + s.namespace + "/" + resource + "/new"
		s.admin.Do(http.MethodPut, path, body, "If-Match", "0").Want(t, http.StatusCreated)
		wantRefusal(t, s.admin.Do(http.MethodPut, path, body, "If-Match", "0"), "CONFLICT", "the name new is taken")
	}
}
