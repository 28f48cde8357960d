package rest

import (
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"tidegate.dev/tidegate/server/service"
)

// audit logs every write. It runs before the token is checked, so that it sees every refusal.
func (a *api) audit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		attempt := &service.Attempt{
			Transport: "rest",
			Operation: a.operationOf(r).OperationID,
			Ref:       service.Ref{Namespace: chi.URLParam(r, "namespace"), Name: chi.URLParam(r, "name")},
		}
		attempt.DryRun, _ = strconv.ParseBool(r.URL.Query().Get("dryRun"))
		recorded := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		next.ServeHTTP(recorded, r.WithContext(service.WithAttempt(r.Context(), attempt)))
		if status := recorded.Status(); status >= http.StatusBadRequest {
			attempt.Refusal = NewProblem(status, "").Code
		}
		a.service.Audit(r.Context(), attempt)
	})
}
