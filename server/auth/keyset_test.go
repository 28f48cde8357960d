package auth_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tidegate.dev/tidegate/server/auth"
)

type members = map[string]any

var toBase64 = base64.RawURLEncoding.EncodeToString

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// provider is an OIDC provider that serves any key set, with a verifier that trusts it.
type provider struct {
	t        *testing.T
	url      string
	keys     atomic.Value
	verifier *auth.Verifier
	log      strings.Builder
}

func newProvider(t *testing.T, keys ...any) *provider {
	p := &provider{t: t}
	p.keys.Store(keys)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := members{"issuer": p.url, "jwks_uri": p.url + "/keys"}
		if r.URL.Path == "/keys" {
			reply = members{"keys": p.keys.Load()}
		}
		_ = json.NewEncoder(w).Encode(reply)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	options := auth.IssuerOptions{URL: p.url, Audience: "tidegate", SubjectClaim: "sub"}
	issuer, err := auth.NewIssuer(t.Context(), options, slog.New(slog.NewTextHandler(&p.log, nil)))
	must(t, err)
	p.verifier = auth.NewVerifier(nil, issuer)
	return p
}

// verify signs a token and presents it. It has no key id if id is empty.
func (p *provider) verify(method jwt.SigningMethod, key any, id string) error {
	token := jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": p.url, "sub": "ci", "aud": "tidegate", "exp": time.Now().Add(time.Hour).Unix(),
	})
	if id != "" {
		token.Header["kid"] = id
	}
	signed, err := token.SignedString(key)
	must(p.t, err)
	_, err = p.verifier.Verify(p.t.Context(), signed)
	return err
}

func newRSAKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	return key
}

func published(key *rsa.PrivateKey, id string, more members) members {
	all := members{"kty": "RSA", "kid": id, "e": "AQAB", "n": toBase64(key.N.Bytes())}
	maps.Copy(all, more)
	return all
}

func TestAKeyWithABadOptionalMemberVerifies(t *testing.T) {
	key := newRSAKey(t)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	must(t, err)
	chain, sum := []string{base64.StdEncoding.EncodeToString(certificate)}, sha1.Sum(certificate)
	for name, more := range map[string]members{
		"x5t of hex digits":    {"x5c": chain, "x5t": toBase64([]byte(hex.EncodeToString(sum[:])))},
		"x5t#S256 is no text":  {"x5c": chain, "x5t#S256": 7},
		"x5c is damaged":       {"x5c": []string{"AAAA"}},
		"x5u is no URL":        {"x5u": "none"},
		"an unknown operation": {"key_ops": []string{"verify", "audit"}},
		"a curve on RSA":       {"crv": "P-256"},
		"a padded modulus":     {"n": base64.URLEncoding.EncodeToString(append([]byte{0}, key.N.Bytes()...))},
	} {
		t.Run(name, func(t *testing.T) {
			must(t, newProvider(t, published(key, "a", more)).verify(jwt.SigningMethodRS256, key, "a"))
		})
	}
}

func TestBadKeysSpoilNoOthers(t *testing.T) {
	good, other := newRSAKey(t), newRSAKey(t)
	curved, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	point, err := curved.PublicKey.Bytes()
	must(t, err)
	edwardsPublic, edwards, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	p := newProvider(t,
		nil, 7, members{},
		members{"kty": "RSA", "kid": "torn", "n": "!", "e": "AQAB"},
		members{"kty": "EC", "kid": "off-curve", "crv": "P-256", "x": "AQ", "y": "AQ"},
		members{"kty": "AKP", "kid": "future"},
		published(other, "rsa", members{"use": "enc"}),
		published(good, "rsa", members{"use": "sig", "alg": "RS256"}),
		members{"kty": "EC", "kid": "ec", "crv": "P-256", "x": toBase64(point[1:33]), "y": toBase64(point[33:])},
		members{"kty": "OKP", "kid": "ed", "crv": "Ed25519", "x": toBase64(edwardsPublic)},
	)
	must(t, p.verify(jwt.SigningMethodRS256, good, "rsa"))
	must(t, p.verify(jwt.SigningMethodRS256, good, ""))
	must(t, p.verify(jwt.SigningMethodES256, curved, "ec"))
	must(t, p.verify(jwt.SigningMethodEdDSA, edwards, "ed"))
	wantError(t, p.verify(jwt.SigningMethodRS256, good, "torn"), "not signed")
	if log := p.log.String(); strings.Count(log, "torn") != 1 {
		t.Errorf("after two fetches, the log should name the broken key once: %s", log)
	}
}

func TestOnlyAKeyThatIsMeantToVerifyDoes(t *testing.T) {
	key := newRSAKey(t)
	for name, more := range map[string]members{
		"for encryption":        {"use": "enc"},
		"an unreadable use":     {"use": []string{"enc"}},
		"other operations":      {"key_ops": []string{"encrypt"}},
		"unreadable operations": {"key_ops": "encrypt"},
		"another algorithm":     {"alg": "PS256"},
		"an unreadable one":     {"alg": 256},
		"a published secret":    {"d": toBase64(key.D.Bytes())},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProvider(t, published(key, "a", more))
			wantError(t, p.verify(jwt.SigningMethodRS256, key, "a"), "not signed")
			wantError(t, p.verify(jwt.SigningMethodRS256, key, ""), "not signed")
		})
	}
}

func TestAKeyIsWithdrawnByASetThatHasABadOne(t *testing.T) {
	old, fresh := newRSAKey(t), newRSAKey(t)
	p := newProvider(t, published(old, "old", nil))
	must(t, p.verify(jwt.SigningMethodRS256, old, "old"))
	p.keys.Store([]any{members{"kty": "RSA", "kid": "torn"}, published(fresh, "fresh", nil)})
	must(t, p.verify(jwt.SigningMethodRS256, fresh, "fresh"))
	wantError(t, p.verify(jwt.SigningMethodRS256, old, ""), "not signed")
}
