package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"tidegate.dev/tidegate/graph"
	"tidegate.dev/tidegate/internal/decode"
	"tidegate.dev/tidegate/internal/dryrun"
	"tidegate.dev/tidegate/internal/turn"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/server/service"
)

// turnPatience is how long a large request waits for its turn. Its body must still arrive within 30 seconds.
const turnPatience = 10 * time.Second

// gatekeeper checks a request's token and rate before its body is read, so that a stranger costs no parsing.
type gatekeeper struct {
	verifier *auth.Verifier
	service  *service.Service
	turns    *turn.Queue
}

// authenticate returns a context with the caller that an Authorization header names, and a turn of theirs.
func (g gatekeeper) authenticate(ctx context.Context, header string) (context.Context, error) {
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ctx, &service.Error{
			Code:    service.Unauthenticated,
			Message: "send a token in the header Authorization: Bearer",
		}
	}
	caller, err := g.verifier.Verify(ctx, strings.TrimSpace(token))
	if errors.Is(err, auth.ErrIssuerDown) {
		return ctx, &service.Error{Code: service.Unavailable, Message: err.Error()}
	}
	if err != nil {
		return ctx, &service.Error{Code: service.Unauthenticated, Message: err.Error()}
	}
	attempt := service.AttemptOf(ctx)
	attempt.Subject = caller.Subject
	attempt.TokenID = caller.TokenID
	ctx = auth.WithCaller(ctx, caller)
	return turn.With(ctx, g.turns.For(caller.Subject, turnPatience)), nil
}

// admit checks the token and the rate limit. The request that it returns names the caller even if the rate limit has
// refused it, so that the audit log can.
func (g gatekeeper) admit(w http.ResponseWriter, r *http.Request) (*http.Request, *rest.Problem) {
	ctx, err := g.authenticate(r.Context(), r.Header.Get("Authorization"))
	r = r.WithContext(ctx)
	if err != nil {
		return r, g.refusal(ctx, w, err)
	}
	if err := g.service.Admit(ctx); err != nil {
		return r, g.refusal(ctx, w, err)
	}
	return r, nil
}

// refusal returns the problem for an error of admit, and sets the header that tells the client what to do next.
func (g gatekeeper) refusal(ctx context.Context, w http.ResponseWriter, err error) *rest.Problem {
	problem := rest.ProblemOf(g.service.Explain(ctx, err))
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="tidegate"`)
	} else {
		w.Header().Set("Retry-After", "1")
	}
	return problem
}

// rest is the middleware of the REST routes.
func (g gatekeeper) rest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, problem := g.admit(w, r)
		if problem != nil {
			problem.Write(w)
			return
		}
		defer turn.Of(r.Context()).End()
		next.ServeHTTP(w, r)
	})
}

// graphQL is the middleware of POST /graphql. It also limits the body, and lets curl's default content type pass
// for JSON.
func (g gatekeeper) graphQL(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, problem := g.admit(w, r)
		defer turn.Of(r.Context()).End()
		if problem != nil {
			g.refuseGraphQL(w, r, problem)
			return
		}
		body, problem := rest.ReadBody(w, r)
		if problem != nil {
			g.refuseGraphQL(w, r, problem)
			return
		}
		if problem := checkGraphQL(r.URL.RawQuery, body); problem != nil {
			g.refuseGraphQL(w, r, problem)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		r.Header.Del("Upgrade")
		next.ServeHTTP(w, r)
	})
}

// refuseGraphQL answers in GraphQL's form. It audits the request, because an unparsed one may have been a mutation.
func (g gatekeeper) refuseGraphQL(w http.ResponseWriter, r *http.Request, problem *rest.Problem) {
	g.service.Audit(r.Context(), &service.Attempt{Transport: "graphql", Operation: "unread", Refusal: problem.Code})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(graph.Refusal(problem.Code, problem.Detail)) // It fails only if the caller has gone.
}

// checkGraphQL refuses a request of which gqlgen would ignore a part that matters.
func checkGraphQL(query string, body []byte) *rest.Problem {
	const misplaced = "%s would be ignored there; dryRun is an argument of each mutation"
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return rest.NewProblem(http.StatusBadRequest, "the URL's query does not parse: "+err.Error())
	}
	for name := range parameters {
		if dryrun.IsSpelt(name) {
			return rest.NewProblem(http.StatusBadRequest, fmt.Sprintf(misplaced, "the URL's "+name))
		}
	}
	fields, err := decode.Request.JSONFields(body)
	if errors.Is(err, decode.ErrTooLarge) {
		return rest.NewProblem(http.StatusRequestEntityTooLarge, "the body is "+err.Error())
	}
	if err != nil {
		return rest.NewProblem(http.StatusBadRequest, "the body is "+err.Error())
	}
	if fields == nil {
		return rest.NewProblem(http.StatusBadRequest, `the body is not a JSON object such as {"query": "..."}`)
	}
	for name := range fields {
		if dryrun.IsSpelt(name) {
			return rest.NewProblem(http.StatusBadRequest, fmt.Sprintf(misplaced, "the body's "+name))
		}
	}
	return nil
}
