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

// door checks a request's token and rate before its body is read, so a stranger costs no parsing.
type door struct {
	verifier *auth.Verifier
	service  *service.Service
	turns    *turn.Queue
}

// authenticate returns a context with the caller that an Authorization header names, and a turn of theirs.
func (d door) authenticate(ctx context.Context, header string) (context.Context, error) {
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ctx, &service.Error{
			Code:    service.Unauthenticated,
			Message: "send a token in the header Authorization: Bearer",
		}
	}
	switch caller, err := d.verifier.Verify(ctx, strings.TrimSpace(token)); {
	case errors.Is(err, auth.ErrIssuerDown):
		return ctx, &service.Error{Code: service.Unavailable, Message: err.Error()}
	case err != nil:
		return ctx, &service.Error{Code: service.Unauthenticated, Message: err.Error()}
	default:
		service.AttemptOf(ctx).Subject = caller.Subject
		return turn.With(auth.WithCaller(ctx, caller), d.turns.For(caller.Subject, turnPatience)), nil
	}
}

func (d door) admit(w http.ResponseWriter, r *http.Request) (*http.Request, *rest.Problem) {
	ctx, err := d.authenticate(r.Context(), r.Header.Get("Authorization"))
	if err == nil {
		err = d.service.Admit(ctx)
	}
	if err == nil {
		return r.WithContext(ctx), nil
	}
	problem := rest.ProblemOf(d.service.Explain(ctx, err))
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="tidegate"`)
	} else {
		w.Header().Set("Retry-After", "1")
	}
	return r.WithContext(ctx), problem
}

func (d door) rest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, problem := d.admit(w, r)
		if problem != nil {
			problem.Write(w)
			return
		}
		defer turn.Of(r.Context()).End()
		next.ServeHTTP(w, r)
	})
}

// graphQL also applies the body's limit, and lets curl's default content type pass for JSON.
func (d door) graphQL(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		r, problem := d.admit(w, r)
		defer turn.Of(r.Context()).End()
		if problem == nil {
			body, problem = rest.ReadBody(w, r)
		}
		if problem == nil {
			problem = checkGraphQL(r.URL.RawQuery, body)
		}
		if problem != nil {
			// Nobody knows whether it was a write.
			d.service.Audit(
				r.Context(),
				&service.Attempt{Transport: "graphql", Operation: "unread", Refusal: problem.Code},
			)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(problem.Status)
			_ = json.NewEncoder(w).Encode(graph.Refusal(problem.Code, problem.Detail)) // The caller has gone.
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		r.Header.Del("Upgrade")
		if bytes.Contains(body, []byte("waitFor")) {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(service.MaxWait + 2*service.Timeout))
		}
		next.ServeHTTP(w, r)
	})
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
	err = decode.Request.CheckJSON(body)
	if errors.Is(err, decode.ErrTooLarge) {
		return rest.NewProblem(http.StatusRequestEntityTooLarge, "the body is "+err.Error())
	}
	if err != nil {
		return rest.NewProblem(http.StatusBadRequest, "the body is "+err.Error())
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil || fields == nil {
		return rest.NewProblem(http.StatusBadRequest, `the body is not a JSON object such as {"query": "..."}`)
	}
	for name := range fields {
		if dryrun.IsSpelt(name) {
			return rest.NewProblem(http.StatusBadRequest, fmt.Sprintf(misplaced, "the body's "+name))
		}
	}
	return nil
}
