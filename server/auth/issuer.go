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
	// recheck is the time between two tries at discovery, and between two reads of the grants file.
	recheck = 2 * time.Second
)

var issuerAlgorithms = []string{
	"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA",
}

// ErrIssuerDown means that a token could not be judged, and may be good.
var ErrIssuerDown = errors.New(
	"the OIDC issuer's keys could not be fetched yet; try again, and see the server's log for the cause",
)

// IssuerOptions says which OIDC tokens to accept, and how to read them.
type IssuerOptions struct {
	URL, Audience             string
	SubjectClaim, GroupsClaim string
	// GrantsFile may be empty. Only a token's own grants claim counts then.
	GrantsFile string
}

// Issuer checks the tokens of an OIDC provider.
type Issuer struct {
	options IssuerOptions
	parser  *jwt.Parser
	keys    atomic.Pointer[keyfunc.Keyfunc]
	groups  atomic.Pointer[groupGrants]
	found   atomic.Pointer[discovery]
	// lastFailure belongs to refresh, which never runs twice at once.
	lastFailure string
}

type discovery struct {
	Issuer    string `json:"issuer"`
	Keys      string `json:"jwks_uri"`
	Authorize string `json:"authorization_endpoint"`
	Token     string `json:"token_endpoint"`
}

// Endpoints returns where a browser signs in, and where it gets its token. Both are empty until the issuer has
// answered, and if either is not a safe URL.
func (i *Issuer) Endpoints() (authorize, token string) {
	found := i.found.Load()
	if found == nil || checkIssuerURL(found.Authorize) != nil || checkIssuerURL(found.Token) != nil {
		return "", ""
	}
	return found.Authorize, found.Token
}

// NewIssuer follows the issuer's keys and the grants file until ctx ends. An issuer that is down
// is no error, because that is when tokens signed with the secret are needed most.
func NewIssuer(ctx context.Context, o IssuerOptions, log *slog.Logger) (*Issuer, error) {
	if err := checkIssuerURL(o.URL); err != nil {
		return nil, err
	}
	groups, err := loadGroupGrants(o.GrantsFile)
	if err != nil {
		return nil, err
	}
	i := &Issuer{options: o, parser: jwt.NewParser(
		jwt.WithValidMethods(issuerAlgorithms),
		jwt.WithIssuer(o.URL),
		jwt.WithAudience(o.Audience),
		jwt.WithExpirationRequired(),
	)}
	i.groups.Store(&groups)
	i.refresh(ctx, log)
	go i.keepRefreshing(ctx, log)
	return i, nil
}

func (i *Issuer) keepRefreshing(ctx context.Context, log *slog.Logger) {
	ticks := time.Tick(recheck)
	for {
		select {
		case <-ticks:
			i.refresh(ctx, log)
		case <-ctx.Done():
			return
		}
	}
}

// refresh reads the grants file again, and tries discovery if that has not succeeded yet. It logs a failure once,
// however often it repeats.
func (i *Issuer) refresh(ctx context.Context, log *slog.Logger) {
	groups, err := loadGroupGrants(i.options.GrantsFile)
	if err == nil {
		i.groups.Store(&groups)
	}
	if i.keys.Load() == nil {
		err = errors.Join(err, i.discover(ctx, log))
	}
	if err == nil {
		i.lastFailure = ""
		return
	}
	if err.Error() != i.lastFailure {
		log.Warn("OIDC goes on with the keys and grants that it has", "error", err)
	}
	i.lastFailure = err.Error()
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
func (i *Issuer) fetchDiscovery(ctx context.Context) (*discovery, error) {
	address := strings.TrimSuffix(i.options.URL, "/") + "/.well-known/openid-configuration"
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
	if err != nil || document.Issuer != i.options.URL {
		return nil, fmt.Errorf("%s answers %s and names the issuer %q, which must be exactly %q",
			request.URL, response.Status, document.Issuer, i.options.URL)
	}
	return &document, nil
}

// discover finds the issuer's keys, and follows them until ctx ends.
func (i *Issuer) discover(ctx context.Context, log *slog.Logger) error {
	document, err := i.fetchDiscovery(ctx)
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
	i.keys.Store(&keys)
	i.found.Store(document)
	return nil
}

func (i *Issuer) verify(ctx context.Context, token string) (Caller, error) {
	keys := i.keys.Load()
	if keys == nil {
		return Caller{}, ErrIssuerDown
	}
	payload := jwt.MapClaims{}
	if _, err := i.parser.ParseWithClaims(token, payload, (*keys).KeyfuncCtx(ctx)); err != nil {
		return Caller{}, explain(err, i.options.Audience, "a key of "+i.options.URL)
	}
	expires, _ := payload.GetExpirationTime() // The parser has required it.
	caller := Caller{Grants: Grants{}, Expires: expires.Time}
	caller.Subject, _ = payload[i.options.SubjectClaim].(string)
	if caller.Subject == "" {
		return Caller{}, fmt.Errorf("the token has no claim %s", i.options.SubjectClaim)
	}
	own, _ := payload["grants"].(map[string]any)
	for namespace, role := range own {
		caller.Grants[namespace] = Role(fmt.Sprint(role))
	}
	if err := caller.Grants.validate(); err != nil {
		return Caller{}, err
	}
	// Some issuers write a single group without a list.
	groups, isList := payload[i.options.GroupsClaim].([]any)
	if !isList {
		groups = []any{payload[i.options.GroupsClaim]}
	}
	for _, group := range groups {
		if name, ok := group.(string); ok {
			caller.Grants.raise((*i.groups.Load())[name])
		}
	}
	return caller, nil
}
