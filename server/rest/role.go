package rest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/server/service"
)

// checkRole refuses a write before its body is read, if no body could make it allowed. The service still has the last
// word, since a body may need more.
func (a *api) checkRole(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		err := a.authorizeWrite(r)
		if err == nil {
			next.ServeHTTP(w, r)
			return
		}
		// A client that waits to be asked for its body need not send it at all.
		if !strings.EqualFold(r.Header.Get("Expect"), "100-continue") {
			discardBody(r)
		}
		a.problem(r.Context(), err).Write(w)
	})
}

func (a *api) authorizeWrite(r *http.Request) error {
	// chi leaves a parameter as the client has escaped it.
	namespace := chi.URLParam(r, "namespace")
	if unescaped, err := url.PathUnescape(namespace); err == nil {
		namespace = unescaped
	}
	switch a.operationOf(r).Path {
	case clusterPath:
		return service.AuthorizeClusters(r.Context())
	case policyPath, sidecarSetPath, placementPath:
		return service.Authorize(r.Context(), namespace, auth.Admin)
	}
	return service.Authorize(r.Context(), namespace, auth.Operator)
}
