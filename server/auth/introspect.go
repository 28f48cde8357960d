package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	// answerLife is how long an issuer's answer about a token is used, and so how long a revoked one still works.
	answerLife     = 30 * time.Second
	maxAnswers     = 2000
	maxAnswerBytes = 64 << 10
	// asksPerSecond keeps made-up tokens from flooding the issuers.
	asksPerSecond = 100
	// assumedLife is for a token of which the issuer does not say when it expires.
	assumedLife = time.Hour
)

var errInactive = errors.New("the token's issuer says that it is unknown, has expired or has been revoked")

// introspection says how to ask an issuer about its opaque tokens, by RFC 7662.
type introspection struct {
	// Tokens is a prefix and then *. No other token is sent to the issuer.
	Tokens           string `json:"tokens"`
	ClientID         string `json:"clientId"`
	ClientSecretFile string `json:"clientSecretFile"`
	// URL is for an issuer whose discovery does not name the endpoint.
	URL string `json:"url"`
}

func (i *introspection) validate() error {
	switch {
	case !strings.HasSuffix(i.Tokens, "*") || strings.Contains(i.prefix(), "*"):
		return errors.New(`tokens must say which tokens may be sent to this issuer: those with a prefix, ` +
			`as in "ory_at_*", or with "*" all that are not a JWT`)
	case i.ClientID == "" || i.ClientSecretFile == "":
		return errors.New("it needs clientId and clientSecretFile")
	}
	if i.URL != "" {
		if err := checkIssuerURL(i.URL); err != nil {
			return fmt.Errorf("url: %w", err)
		}
	}
	_, err := readClientSecret(i.ClientSecretFile)
	return err
}

func (i *introspection) prefix() string { return strings.TrimSuffix(i.Tokens, "*") }

// overlaps reports whether a token could go to both. Either may be nil.
func (i *introspection) overlaps(other *introspection) bool {
	if i == nil || other == nil {
		return false
	}
	return strings.HasPrefix(i.prefix(), other.prefix()) || strings.HasPrefix(other.prefix(), i.prefix())
}

// introspector asks issuers about opaque tokens, and remembers their answers for a moment.
type introspector struct {
	log *slog.Logger
	// active and inactive are apart, so that made-up tokens cannot push the good ones out.
	active, inactive *cache.LRUExpireCache
	asking           singleflight.Group
	asks             *rate.Limiter
	failures         rate.Sometimes
}

func newIntrospector(log *slog.Logger) *introspector {
	return &introspector{
		log:      log,
		active:   cache.NewLRUExpireCache(maxAnswers),
		inactive: cache.NewLRUExpireCache(maxAnswers),
		asks:     rate.NewLimiter(asksPerSecond, asksPerSecond),
		failures: rate.Sometimes{Interval: answerLife},
	}
}

func (i *introspector) authenticate(ctx context.Context, issuer *trustedIssuer, token string) (*credential, error) {
	key := issuer.URL + " " + digestOf(token)
	// Requests with the same token share one call, so it must not end with the first of them.
	answer, err, _ := i.asking.Do(key, func() (any, error) {
		return i.answerFor(context.WithoutCancel(ctx), key, issuer, token)
	})
	if err != nil {
		return nil, err
	}
	claims := answer.(claimSet)
	if err := checkAnswer(claims, issuer.URL); err != nil {
		return nil, err
	}
	authentic := issuersCredential(issuer.URL, token, claims)
	authentic.claims = claims
	authentic.opaque = token
	return authentic, nil
}

// answerFor returns the claims of an active token, from the cache or from the issuer.
func (i *introspector) answerFor(ctx context.Context, key string, issuer *trustedIssuer, token string) (any, error) {
	if claims, ok := i.active.Get(key); ok {
		return claims, nil
	}
	if _, ok := i.inactive.Get(key); ok {
		return nil, errInactive
	}
	found := issuer.provider.found.Load()
	if found == nil {
		return nil, errNoAnswer
	}
	if !i.asks.Allow() {
		return nil, errTooMany
	}
	claims, err := issuer.Introspection.ask(ctx, found, token)
	if err != nil {
		i.failures.Do(func() {
			i.log.Warn("An OIDC issuer could not be asked about a token", "issuer", issuer.URL, "error", err)
		})
		return nil, errNoAnswer
	}
	if claims["active"] != true {
		i.inactive.Add(key, nil, answerLife)
		return nil, errInactive
	}
	completeAnswer(claims, issuer.URL, time.Now())
	i.active.Add(key, claims, answerLife)
	return claims, nil
}

// completeAnswer fills in what RFC 7662 lets an issuer leave out. Without an audience, a token is for the client that
// it was issued to.
func completeAnswer(claims claimSet, issuer string, now time.Time) {
	if claims["iss"] == nil {
		claims["iss"] = issuer
	}
	if len(claims.texts("aud")) == 0 {
		claims["aud"] = claims["client_id"]
	}
	if claims["exp"] == nil {
		claims["exp"] = json.Number(strconv.FormatInt(now.Add(assumedLife).Unix(), 10))
	}
}

// checkAnswer refuses a token that is active, but not an access token of the issuer that is valid now.
func checkAnswer(claims claimSet, issuer string) error {
	for _, claim := range []string{"token_type", "token_use", "typ"} {
		kind, _ := claims[claim].(string)
		if kind = strings.ToLower(kind); strings.Contains(kind, "refresh") || kind == "offline" {
			return errors.New("the token is a refresh token; send an access token")
		}
	}
	err := jwt.NewValidator(jwt.WithIssuer(issuer), jwt.WithExpirationRequired()).Validate(jwt.MapClaims(claims))
	if errors.Is(err, jwt.ErrTokenExpired) {
		return errors.New("the token has expired")
	}
	return err
}

// ask makes one call to the issuer. Its error has nothing of the reply's body, which may repeat the token.
func (i *introspection) ask(ctx context.Context, found *discovery, token string) (claimSet, error) {
	request, err := i.newRequest(ctx, found, token)
	if err != nil {
		return nil, err
	}
	response, err := secretClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s to the client %s", request.URL, response.Status, i.ClientID)
	}
	var claims claimSet
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	decoder.UseNumber()
	if err := decoder.Decode(&claims); err != nil {
		return nil, fmt.Errorf("%s does not answer with a JSON object of up to 64 KiB", request.URL)
	}
	return claims, nil
}

func (i *introspection) newRequest(ctx context.Context, found *discovery, token string) (*http.Request, error) {
	endpoint := i.URL
	if endpoint == "" {
		endpoint = found.Introspect
	}
	if err := checkIssuerURL(endpoint); err != nil {
		return nil, fmt.Errorf("the issuer's introspection_endpoint: %w; set the url of introspection", err)
	}
	secret, err := readClientSecret(i.ClientSecretFile)
	if err != nil {
		return nil, err
	}
	form := url.Values{"token": {token}, "token_type_hint": {"access_token"}}
	methods := found.IntrospectMethods
	inForm := slices.Contains(methods, "client_secret_post") && !slices.Contains(methods, "client_secret_basic")
	if inForm {
		form.Set("client_id", i.ClientID)
		form.Set("client_secret", secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	if !inForm {
		// RFC 6749 has both encoded as in a form first.
		request.SetBasicAuth(url.QueryEscape(i.ClientID), url.QueryEscape(secret))
	}
	return request, nil
}
