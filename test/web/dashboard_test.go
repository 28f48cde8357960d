package web

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	clientID     = "dashboard"
	refreshToken = "again"
	markup       = `<img src=x onerror="alert(1)">`
)

// addCodeFlow signs everyone in as ada, and insists on PKCE. Its first token is about to expire, so
// a page that goes on working has renewed it.
func addCodeFlow(issuer *rig.Issuer, grants map[string]string) {
	var challenges sync.Map
	issuer.Routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		code := rand.Text()
		challenges.Store(code, r.FormValue("code_challenge_method")+r.FormValue("code_challenge"))
		query := url.Values{"code": {code}, "state": {r.FormValue("state")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+query.Encode(), http.StatusFound)
	})
	issuer.Routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		challenge, _ := challenges.LoadAndDelete(r.FormValue("code"))
		digest := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		verified := challenge == "S256"+base64.RawURLEncoding.EncodeToString(digest[:])
		if !verified && r.FormValue("refresh_token") != refreshToken {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		claims := jwt.MapClaims{"grants": grants}
		if verified {
			claims["exp"] = time.Now().Unix()
		}
		_ = json.NewEncoder(w).Encode(map[string]string{
			"access_token":  issuer.Token(claims),
			"id_token":      issuer.Token(jwt.MapClaims{"aud": clientID}),
			"refresh_token": refreshToken,
			"token_type":    "Bearer",
		})
	})
}

func TestTheDashboard(t *testing.T) {
	r := rig.New(t)
	issuer := rig.NewIssuer(t)
	server, err := r.Serve("--oidc-issuer="+issuer.URL, "--oidc-client-id="+clientID)
	rig.Must(t, err)
	namespace := r.Namespace(t)
	addCodeFlow(issuer, map[string]string{namespace: "admin"})
	// The browser's test stops and starts the server through these.
	issuer.Routes.HandleFunc("/stop", func(http.ResponseWriter, *http.Request) { server.Kill() })
	issuer.Routes.HandleFunc("/start", func(http.ResponseWriter, *http.Request) {
		if err := server.Start(); err != nil {
			t.Error(err)
		}
	})

	for name, size := range map[string]int32{"web": 2, "cart": 2} {
		r.CreateReady(t, rig.Deployment(namespace, name, "shop/"+name+":v1", size))
	}
	r.Create(t, rig.Deployment(namespace, "odd", markup, 0))

	rig.Playwright(t, "dashboard.spec", map[string]string{
		"URL":       server.URL,
		"ISSUER":    issuer.URL,
		"NAMESPACE": namespace,
		"MARKUP":    markup,
		"TOKEN":     r.Token("grace", namespace+"=admin"),
		"VIEWER":    r.Token("victor", namespace+"=viewer"),
		"ODD":       r.Token(markup, namespace+"=admin"),
	})
	if strings.Contains(server.Log(), "eyJ") {
		t.Error("the server's log holds a token")
	}
}
