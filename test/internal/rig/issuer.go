package rig

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Issuer is a small OIDC provider with one key at a time.
type Issuer struct {
	URL string
	// Routes is where a test adds endpoints.
	Routes *http.ServeMux
	// Down makes it answer 503.
	Down atomic.Bool

	t     testing.TB
	mu    sync.Mutex
	key   *rsa.PrivateKey
	keyID string
}

// NewIssuer starts an Issuer that stops with the test.
func NewIssuer(t testing.TB) *Issuer {
	i := &Issuer{t: t, Routes: http.NewServeMux()}
	i.Rotate()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if i.Down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		i.Routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	i.URL = server.URL
	i.Routes.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(
			map[string]string{
				"issuer":                 i.URL,
				"jwks_uri":               i.URL + "/keys",
				"authorization_endpoint": i.URL + "/authorize",
				"token_endpoint":         i.URL + "/token",
			},
		)
	})
	i.Routes.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		key, id := i.Key()
		_ = json.NewEncoder(w).Encode(map[string]any{"keys": []any{
			map[string]string{
				"kty": "RSA",
				"use": "sig",
				"kid": id,
				"e":   "AQAB",
				"n":   base64.RawURLEncoding.EncodeToString(key.N.Bytes()),
			},
		}})
	})
	return i
}

// Rotate replaces the key.
func (i *Issuer) Rotate() {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Must(i.t, err)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.key, i.keyID = key, rand.Text()
}

// Key returns the present key and its id.
func (i *Issuer) Key() (*rsa.PrivateKey, string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.key, i.keyID
}

// Token returns a good token of the subject ada, with the given claims added or replaced.
func (i *Issuer) Token(claims jwt.MapClaims) string {
	key, _ := i.Key()
	return i.Sign(jwt.SigningMethodRS256, key, claims)
}

// Sign is Token with any method and key.
func (i *Issuer) Sign(method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
	all := jwt.MapClaims{"iss": i.URL, "sub": "ada", "aud": "tidegate", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	token := jwt.NewWithClaims(method, all)
	_, token.Header["kid"] = i.Key()
	signed, err := token.SignedString(key)
	Must(i.t, err)
	return signed
}
