package auth

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"
	clocktesting "k8s.io/utils/clock/testing"
)

const activeAnswer = `{"active": true, "sub": "ada", "aud": "tidegate"}`

// oddIssuer gives the answers that the real provider of the journeys does not. It takes the secret only in the form.
type oddIssuer struct {
	*reloader
	// answer is the body of each reply. For an empty one it redirects.
	answer atomic.Value
	asked  atomic.Int64
	clock  *clocktesting.FakeClock
}

func newOddIssuer(t *testing.T, answer string) *oddIssuer {
	i := &oddIssuer{reloader: newTestReloader(t), clock: clocktesting.NewFakeClock(time.Now())}
	i.answer.Store(answer)
	i.verifier.introspector.active = cache.NewLRUExpireCacheWithClock(maxAnswers, i.clock)
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	routes.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"issuer": "%[1]s", "jwks_uri": "%[1]s/keys",
			"introspection_endpoint_auth_methods_supported": ["client_secret_post"]}`, server.URL)
	})
	routes.HandleFunc(
		"/keys",
		func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"keys": []}`) },
	)
	routes.HandleFunc("/elsewhere", func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	routes.HandleFunc("POST /ask", func(w http.ResponseWriter, r *http.Request) {
		i.asked.Add(1)
		switch answer := i.answer.Load().(string); {
		case r.PostFormValue("client_secret") != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case answer == "":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			_, _ = io.WriteString(w, answer)
		}
	})
	const format = `issuers: [{name: corp, url: "%[1]s", audiences: [tidegate], %[2]s,
  introspection: {tokens: "at_*", url: "%[1]s/ask", clientId: api, clientSecretFile: %[3]q}}]`
	text := fmt.Sprintf(format, server.URL, everyone, writeFile(t, "\ufeffsecret\r\n"))
	if err := i.applyConfig(t.Context(), asJSON(t, text)); err != nil {
		t.Fatal(err)
	}
	i.untried.Wait()
	return i
}

func TestWhichAnswersCount(t *testing.T) {
	const active = `{"active": true, "sub": "ada", `
	for answer, words := range map[string]string{
		activeAnswer:                                                "",
		active + `"client_id": "tidegate"}`:                         "",
		active + `"client_id": "other"}`:                            "audience",
		active + `"aud": ["other"], "client_id": "tidegate"}`:       "audience",
		active + `"aud": "tidegate", "exp": 1}`:                     "expired",
		active + `"aud": "tidegate", "exp": "soon"}`:                "exp",
		active + `"aud": "tidegate", "iss": "other"}`:               "issuer",
		active + `"aud": "tidegate", "token_use": "refresh_token"}`: "refresh token",
		`{"active": false, "sub": "ada", "aud": "tidegate"}`:        "revoked",
		`{"active": "true", "sub": "ada", "aud": "tidegate"}`:       "revoked",
		`{"active": true, "aud": "tidegate"}`:                       "no claim sub",
		`null`:                                                      "revoked",
		`<html>`:                                                    "could not be asked",
		``:                                                          "could not be asked",
	} {
		caller, err := newOddIssuer(t, answer).verifier.Verify(t.Context(), "at_1")
		if words != "" {
			wantWords(t, answer, err, words)
		} else if err != nil || caller.Subject != "corp:ada" || !caller.Expires.After(time.Now()) {
			t.Errorf("%s: got %+v, %v", answer, caller, err)
		}
	}
}

func TestAnIssuerIsAskedOnlyAboutItsTokensAndNotTooOften(t *testing.T) {
	i := newOddIssuer(t, activeAnswer)
	i.verifier.introspector.asks = rate.NewLimiter(0, 1)
	_, err := i.verifier.Verify(t.Context(), "other_1")
	wantWords(t, "another prefix", err, "not a JWT")
	for _, c := range []struct {
		token string
		want  error
	}{{"at_1", nil}, {"at_2", ErrIssuerDown}, {"at_1", nil}} {
		if _, err := i.verifier.Verify(t.Context(), c.token); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.token, err, c.want)
		}
	}
	if got := i.asked.Load(); got != 1 {
		t.Errorf("the issuer was asked %d times, want once", got)
	}
	i.withdraw(t, fmt.Sprintf("{token: %q}", TokenID("at_1")))
	_, err = i.verifier.Verify(t.Context(), "at_1")
	wantWords(t, "a token whose answer is kept", err, "withdrawn")
}

func TestAStreamEndsOnceItsIssuerHasRevokedItsToken(t *testing.T) {
	i := newOddIssuer(t, activeAnswer)
	caller, err := i.verifier.Verify(t.Context(), "at_1")
	if err != nil {
		t.Fatal(err)
	}
	var ended error
	caller.OnWithdrawn(func(cause error) { ended = cause })
	for _, c := range []struct {
		answer string
		want   error
	}{{activeAnswer, nil}, {"<html>", nil}, {`{"active": false}`, errInactive}} {
		i.answer.Store(c.answer)
		i.clock.Step(answerLife + time.Second)
		i.verifier.askAgain(t.Context())
		if !errors.Is(ended, c.want) {
			t.Errorf("after %s: got %v, want %v", c.answer, ended, c.want)
		}
	}
}

func TestAStreamEndsWhenItsIssuerIsRemoved(t *testing.T) {
	i := newOddIssuer(t, activeAnswer)
	caller, err := i.verifier.Verify(t.Context(), "at_1")
	if err != nil {
		t.Fatal(err)
	}
	var ended error
	caller.OnWithdrawn(func(cause error) { ended = cause })
	if err := i.applyConfig(t.Context(), asJSON(t, "issuers: []")); err != nil {
		t.Fatal(err)
	}
	wantWords(t, "the stream", ended, "no longer trusts")
}
