package server

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/web"
)

const (
	// redeemPath is where the dashboard gets its tokens if the client has a secret, which a browser cannot keep.
	redeemPath     = "/signin/token"
	maxRedeemBytes = 32 << 10
	// redeemsPerSecond keeps strangers from flooding the issuer in the client's name.
	redeemsPerSecond = 20
)

// SignInSettings returns a value for Options.SignIn that follows the verifier's flags and config.
func SignInSettings(verifier *auth.Verifier) func() web.SignIn {
	return func() web.SignIn {
		signIn := verifier.SignIn()
		if signIn == nil {
			return web.SignIn{}
		}
		settings := web.SignIn{
			Issuer:       signIn.Issuer,
			ClientID:     signIn.ClientID,
			Scopes:       signIn.Scopes,
			AuthorizeURL: signIn.AuthorizeURL,
			TokenURL:     signIn.TokenURL,
			UseIDToken:   signIn.UseIDToken,
		}
		if signIn.ClientSecretFile != "" {
			settings.TokenURL = redeemPath
		}
		return settings
	}
}

// redeemer stands in for the issuer's token endpoint, and so answers in OAuth's form.
type redeemer struct {
	verifier *auth.Verifier
	log      *slog.Logger
	limit    *rate.Limiter
	failures rate.Sometimes
}

func newRedeemer(verifier *auth.Verifier, log *slog.Logger) *redeemer {
	return &redeemer{
		verifier: verifier,
		log:      log,
		limit:    rate.NewLimiter(redeemsPerSecond, redeemsPerSecond),
		failures: rate.Sometimes{Interval: 30 * time.Second},
	}
}

func (h *redeemer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRedeemBytes)
	status, answer := h.redeem(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // It fails only if the caller has gone.
}

func (h *redeemer) redeem(r *http.Request) (status int, answer any) {
	refusal := func(code, description string) any { return auth.GrantError{Code: code, Description: description} }
	signIn := h.verifier.SignIn()
	if signIn == nil || signIn.ClientSecretFile == "" {
		return http.StatusNotFound, refusal("invalid_request", "the dashboard has no client with a secret")
	}
	if !h.limit.Allow() {
		return http.StatusTooManyRequests, refusal("temporarily_unavailable", "too many are signing in; try again")
	}
	if err := r.ParseForm(); err != nil {
		return http.StatusBadRequest, refusal("invalid_request", "the body is not a form of up to 32 KiB")
	}
	tokens, err := signIn.Redeem(r.Context(), r.PostForm)
	if refused, ok := errors.AsType[*auth.GrantError](err); ok {
		return http.StatusBadRequest, refused
	}
	if err != nil {
		h.failures.Do(func() { h.log.Warn("A sign-in failed", "issuer", signIn.Issuer, "error", err) })
		const advice = "the issuer could not be asked; try again, and see the server's log for the cause"
		return http.StatusServiceUnavailable, refusal("temporarily_unavailable", advice)
	}
	return http.StatusOK, tokens
}
