package api

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/golang-jwt/jwt/v5"
	"k8s.io/client-go/util/cert"

	"tidegate.dev/tidegate/test/internal/rig"
)

func save(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	rig.Must(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestOIDCTokensWorkAcrossAKeyRotation(t *testing.T) {
	t.Parallel()
	issuer, grants := rig.NewIssuer(t), save(t, "grants.yaml",
		[]byte("groups:\n  shop-team: {shop: operator}\n  everyone: {shop: viewer, '*': viewer}\n"))
	issuer.Down.Store(true)
	own := replica(t, "--oidc-issuer", issuer.URL, "--oidc-grants-file", grants)
	viewer := func(token string) rig.Reply { return own.As(token).Do(http.MethodGet, "/api/v1/viewer", nil) }
	await := func(token, words string) {
		t.Helper()
		rig.Eventually(t, words, func() error {
			if reply := viewer(token); !strings.Contains(reply.String(), words) {
				return fmt.Errorf("got %s", reply)
			}
			return nil
		})
	}
	member := jwt.MapClaims{"groups": []string{"shop-team", "everyone", "other"}}
	old := issuer.Token(member)
	wantRefusal(t, viewer(old), "UNAVAILABLE", "issuer")
	viewer(rig.Shared().Token("robot", "a=viewer")).Want(t, http.StatusOK)
	issuer.Down.Store(false)
	await(old, `"subject":"ada","grants":[{"namespace":"*","role":"viewer"},{"namespace":"shop","role":"operator"}]`)

	issuer.Rotate()
	viewer(issuer.Token(member)).Want(t, http.StatusOK)
	key, _ := issuer.Key()
	der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	rig.Must(t, err)
	asPEM := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
	for token, want := range map[string]string{
		old: "not signed",
		issuer.Sign(jwt.SigningMethodHS256, der, member):          "not signed",
		issuer.Sign(jwt.SigningMethodHS256, asPEM, member):        "not signed",
		issuer.Token(jwt.MapClaims{"aud": "other"}):               "audience",
		issuer.Token(jwt.MapClaims{"iss": "https://example.com"}): "issuer",
		issuer.Token(jwt.MapClaims{"exp": 1}):                     "expired",
		issuer.Token(jwt.MapClaims{"sub": ""}):                    "sub",
	} {
		wantRefusal(t, viewer(token), "UNAUTHENTICATED", want)
	}
	wantRefusal(t, own.As(issuer.Token(nil)).Do(http.MethodGet, rig.RolloutsPath("shop"), nil), "FORBIDDEN")

	rig.Must(t, os.WriteFile(grants, []byte("\ufeffgroups:\r\n  shop-team: {shop: admin}\r\n"), 0o600))
	await(issuer.Token(jwt.MapClaims{"groups": "shop-team"}), `"grants":[{"namespace":"shop","role":"admin"}]`)
}

func TestOnlyListedOriginsMayCall(t *testing.T) {
	t.Parallel()
	const listed = "https://paas.example.com"
	own := replica(t, "--cors-origin", listed)
	for origin, want := range map[string]string{listed: listed, "https://other.example.com": ""} {
		reply := own.As("").Do(http.MethodOptions, rig.RolloutsPath("a"), nil, "Origin", origin,
			"Access-Control-Request-Method", http.MethodPut, "Access-Control-Request-Headers", "authorization,if-match")
		options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
		conn, _, err := websocket.Dial(t.Context(), own.URL+"/graphql", options) //nolint:bodyclose // The library does.
		if err == nil {
			_ = conn.CloseNow()
		}
		if got := reply.Header.Get("Access-Control-Allow-Origin"); got != want || (err == nil) != (want != "") {
			t.Errorf("%s is allowed as %q, and its socket gets %v", origin, got, err)
		}
	}
}

func TestTheCLIReachesAServerOverTLS(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	rig.Must(t, err)
	authority := save(t, "cert.pem", chain)
	url := replica(t, "--tls-cert-file", authority, "--tls-key-file", save(t, "key.pem", key)).URL
	s.cli(1, "certificate", "rollout list --url "+url)
	s.cli(0, "Succeeded", "rollout start deploy/web --image app=web:v2 --watch --url "+url+" --ca-file "+authority)
}
