package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"
)

const (
	issuerTimeout = 5 * time.Second
	// keyRefresh is how long a withdrawn key is still accepted. A new one is fetched on first sight,
	// but only once in keyFetchGap, so that made-up key ids cannot flood the issuer.
	keyRefresh  = 5 * time.Minute
	keyFetchGap = 2 * time.Second
	// recheck is the time between two tries at discovery, and between two reads of a file.
	recheck = 2 * time.Second
)

var issuerAlgorithms = []string{
	"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA",
}

// ErrIssuerDown means that a token could not be judged, and may be good.
var ErrIssuerDown = errors.New(
	"the OIDC issuer's keys could not be fetched yet; try again, and see the server's log for the cause",
)

// provider is what is learnt from an issuer itself: its keys and its endpoints.
type provider struct {
	url   string
	keys  atomic.Pointer[keyfunc.Keyfunc]
	found atomic.Pointer[discovery]
}

type discovery struct {
	Issuer     string `json:"issuer"`
	Keys       string `json:"jwks_uri"`
	Authorize  string `json:"authorization_endpoint"`
	Token      string `json:"token_endpoint"`
	Introspect string `json:"introspection_endpoint"`
	// IntrospectMethods are the ways in which a client may prove itself there.
	IntrospectMethods []string `json:"introspection_endpoint_auth_methods_supported"`
}

// endpoints returns where a browser signs in, and where it gets its token. Both are empty until the issuer has
// answered, and if either is not a safe URL.
func (p *provider) endpoints() (authorize, token string) {
	found := p.found.Load()
	if found == nil || checkIssuerURL(found.Authorize) != nil || checkIssuerURL(found.Token) != nil {
		return "", ""
	}
	return found.Authorize, found.Token
}

// follow tries discovery until it succeeds or ctx ends. It calls tried after each try.
func (p *provider) follow(ctx context.Context, log *slog.Logger, tried func()) {
	var failures failureLog
	for {
		err := p.discover(ctx, log)
		tried()
		if err == nil || ctx.Err() != nil {
			return
		}
		failures.report(log, "An OIDC issuer's keys cannot be fetched yet", err)
		select {
		case <-time.After(recheck):
		case <-ctx.Done():
		}
	}
}

// checkIssuerURL refuses plain HTTP across a network: whoever answered could sign any token.
func checkIssuerURL(address string) error {
	parsed, err := url.Parse(address)
	if err == nil && parsed.Host != "" {
		local := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
		if parsed.Scheme == "https" || (parsed.Scheme == "http" && local) {
			return nil
		}
	}
	return fmt.Errorf("%q is not an https URL", address)
}

// fetchDiscovery reads the issuer's OpenID configuration.
func (p *provider) fetchDiscovery(ctx context.Context) (*discovery, error) {
	address := strings.TrimSuffix(p.url, "/") + "/.well-known/openid-configuration"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Timeout: issuerTimeout}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var document discovery
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&document)
	if err != nil || document.Issuer != p.url {
		return nil, fmt.Errorf("%s answers %s and names the issuer %q, which must be exactly %q",
			request.URL, response.Status, document.Issuer, p.url)
	}
	return &document, nil
}

// discover finds the issuer's keys unless it has them, and follows them until ctx ends.
func (p *provider) discover(ctx context.Context, log *slog.Logger) error {
	if p.keys.Load() != nil {
		return nil
	}
	document, err := p.fetchDiscovery(ctx)
	if err != nil {
		return err
	}
	if err := checkIssuerURL(document.Keys); err != nil {
		return fmt.Errorf("the issuer's jwks_uri: %w", err)
	}
	keyClient := &http.Client{Timeout: issuerTimeout, Transport: &keySetFilter{next: http.DefaultTransport, log: log}}
	keys, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{document.Keys}, keyfunc.Override{
		Client:                    keyClient,
		HTTPTimeout:               issuerTimeout,
		NoErrorReturnFirstHTTPReq: new(false),
		RefreshInterval:           keyRefresh,
		RefreshUnknownKID:         rate.NewLimiter(rate.Every(keyFetchGap), 1),
		RateLimitWaitMax:          issuerTimeout,
	})
	if err != nil {
		return err
	}
	p.found.Store(document)
	p.keys.Store(&keys)
	return nil
}

// parse returns the claims of a JWT that the issuer has signed, and that has not expired. With a nil audience,
// checking that is left to the caller.
func (p *provider) parse(ctx context.Context, token string, audience *string) (claimSet, error) {
	keys := p.keys.Load()
	if keys == nil {
		return nil, ErrIssuerDown
	}
	options := []jwt.ParserOption{
		jwt.WithValidMethods(issuerAlgorithms),
		jwt.WithIssuer(p.url),
		jwt.WithExpirationRequired(),
		jwt.WithJSONNumber(),
	}
	var wanted string
	if audience != nil {
		wanted = *audience
		options = append(options, jwt.WithAudience(wanted))
	}
	claims := jwt.MapClaims{}
	_, err := jwt.NewParser(options...).ParseWithClaims(token, claims, (*keys).KeyfuncCtx(ctx))
	if err != nil {
		return nil, explain(err, wanted, "a key of "+p.url)
	}
	return claimSet(claims), nil
}
