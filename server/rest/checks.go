package rest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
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

// checkQuery refuses a query of which huma would silently drop a part. That part may be dryRun.
func checkQuery(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if problem := queryProblem(r.URL.RawQuery); problem != nil {
			problem.Write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func queryProblem(query string) *Problem {
	parameters, err := url.ParseQuery(query)
	if err != nil {
		const advice = "; join parameters with &, and write % as %25"
		return NewProblem(http.StatusBadRequest, "the query does not parse: "+err.Error()+advice)
	}
	for name, values := range parameters {
		if len(slices.Compact(values)) > 1 {
			const message = "the query has two values for it; give one"
			return fieldsProblem(
				http.StatusBadRequest,
				service.FieldError{Path: fmt.Sprintf("%.63s", name), Message: message},
			)
		}
	}
	return nil
}

// checkCounts refuses a plan or a group for its length, before any of its items is judged.
func checkCounts(body map[string]any) *Problem {
	if members, _ := body["members"].([]any); len(members) > service.MaxMembers {
		return tooMany("members", len(members), service.MaxMembers)
	}
	policyPlan, _ := body["plan"].(map[string]any)
	return cmp.Or(checkPlanCounts("", body), checkPlanCounts("plan.", policyPlan))
}

func checkPlanCounts(prefix string, plan map[string]any) *Problem {
	batches, _ := plan["batches"].([]any)
	if len(batches) > service.MaxBatches {
		return tooMany(prefix+"batches", len(batches), service.MaxBatches)
	}
	for i, batch := range batches {
		fields, _ := batch.(map[string]any)
		if checks, _ := fields["checks"].([]any); len(checks) > service.MaxChecks {
			return tooMany(fmt.Sprintf("%sbatches[%d].checks", prefix, i), len(checks), service.MaxChecks)
		}
		if members, _ := fields["members"].(map[string]any); len(members) > service.MaxMembers {
			return tooMany(fmt.Sprintf("%sbatches[%d].members", prefix, i), len(members), service.MaxMembers)
		}
		matches, _ := fields["match"].([]any)
		if problem := checkMatchCounts(fmt.Sprintf("%sbatches[%d].match", prefix, i), matches); problem != nil {
			return problem
		}
	}
	return nil
}

func checkMatchCounts(path string, matches []any) *Problem {
	if len(matches) > service.MaxMatches {
		return tooMany(path, len(matches), service.MaxMatches)
	}
	for i, match := range matches {
		fields, _ := match.(map[string]any)
		if headers, _ := fields["headers"].([]any); len(headers) > service.MaxHeaders {
			return tooMany(fmt.Sprintf("%s[%d].headers", path, i), len(headers), service.MaxHeaders)
		}
	}
	return nil
}

func tooMany(path string, count, limit int) *Problem {
	message := fmt.Sprintf("Too many: %d: must have at most %d items", count, limit)
	return fieldsProblem(http.StatusUnprocessableEntity, service.FieldError{Path: path, Message: message})
}
