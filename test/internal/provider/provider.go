// Package provider runs zitadel/oidc's OpenID provider on loopback. It is apart from the rig, so that only the tests
// which need it compile it.
package provider

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zitadel/oidc/v3/pkg/op"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// ClientID is that of Tidegate's own client, which has a secret, and the audience of every token.
	ClientID = "tidegate"
	// Person is the subject of whoever signs in with a browser.
	Person = "grace"
)

// Claims are what a token has beside those that the provider sets.
type Claims = map[string]any

// Provider is a running provider with a key of its own.
type Provider struct {
	URL string
	// Secret is that of ClientID, and SecretFile holds it.
	Secret, SecretFile string
	// Introspections counts the requests to the introspection endpoint.
	Introspections atomic.Int64

	t        testing.TB
	accounts *accounts
}

// Start runs a provider until the test ends.
func Start(t testing.TB) *Provider {
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	// The signs in the secret show whether a client encodes it as it should.
	p := &Provider{URL: server.URL, Secret: rand.Text() + "+/=", t: t}
	p.SecretFile = filepath.Join(t.TempDir(), "client-secret")
	rig.Must(t, os.WriteFile(p.SecretFile, []byte(p.Secret+"\n"), 0o600))
	p.accounts = newAccounts(p.Secret)

	config := &op.Config{
		CryptoKey:             sha256.Sum256([]byte(rand.Text())),
		CodeMethodS256:        true,
		GrantTypeRefreshToken: true,
	}
	options := []op.Option{op.WithAllowInsecure(), op.WithLogger(slog.New(slog.DiscardHandler))}
	openID, err := op.NewProvider(config, p.accounts, op.StaticIssuer(p.URL), options...)
	rig.Must(t, err)
	routes.Handle("/", openID)
	routes.HandleFunc("/oauth/introspect", func(w http.ResponseWriter, r *http.Request) {
		p.Introspections.Add(1)
		openID.ServeHTTP(w, r)
	})
	// In place of a form, this signs everyone in as Person.
	routes.HandleFunc("/login/username", func(w http.ResponseWriter, r *http.Request) {
		request := r.FormValue("authRequestID")
		if err := p.accounts.CheckUsernamePassword(Person, "", request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		http.Redirect(
			w,
			r,
			op.AuthCallbackURL(openID)(op.ContextWithIssuer(r.Context(), p.URL), request),
			http.StatusFound,
		)
	})
	return p
}

// AllowSignIn registers a server's dashboard as the client's redirect URI, and gives Person's tokens the claims.
func (p *Provider) AllowSignIn(serverURL string, claims Claims) {
	p.accounts.redirect.Store(new(serverURL + "/signin"))
	p.accounts.claims.Store(Person, claims)
}

// JWT gets a signed access token from the token endpoint.
func (p *Provider) JWT(subject string, claims Claims) string {
	return p.token(jwtClient, subject, claims)
}

// Opaque gets an access token that only the provider can read.
func (p *Provider) Opaque(subject string, claims Claims) string {
	return p.token(opaqueClient, subject, claims)
}

func (p *Provider) token(client, subject string, claims Claims) string {
	p.t.Helper()
	p.accounts.claims.Store(subject, claims)
	form := url.Values{"grant_type": {"client_credentials"}, "scope": {subject}}
	request, err := http.NewRequest(http.MethodPost, p.URL+"/oauth/token", strings.NewReader(form.Encode()))
	rig.Must(p.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth(client, "unchecked")
	response, err := http.DefaultClient.Do(request)
	rig.Must(p.t, err)
	defer func() { _ = response.Body.Close() }()
	var answer map[string]any
	rig.Must(p.t, json.NewDecoder(response.Body).Decode(&answer))
	token, ok := answer["access_token"].(string)
	if !ok {
		p.t.Fatalf("the provider answers %v", answer)
	}
	return token
}
