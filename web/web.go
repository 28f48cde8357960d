// Package web serves the pages that `make build` has built from this folder.
package web

import (
	"bytes"
	"embed"
	"encoding/json"
	"html"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

// built has dist only once the pages are built.
//
//go:embed all:built
var built embed.FS

const (
	basePolicy = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; script-src 'self'; "
	// dashboardPolicy ends with connect-src, so that the issuer's origin can be appended.
	dashboardPolicy = basePolicy +
		"style-src 'self'; img-src 'self'; require-trusted-types-for 'script'; connect-src 'self'"
	// toolPolicy is for pages made of others' libraries, which write inline styles.
	toolPolicy = basePolicy +
		"style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; connect-src 'self'"

	unbuilt = `<!doctype html><html lang="en"><title>Tidegate</title><h1>Tidegate's API is running</h1>
<p>This binary was built without its dashboard. To get it, install Node.js 20.19 or later
and run <code>make build</code>.
<p><a href="/openapi.json">/openapi.json</a> describes the API.`
)

// dashboardPaths are those that src/App.tsx routes.
var dashboardPaths = []string{
	"/",
	"/new",
	"/signin",
	"/rollouts/*",
	"/sidecars",
	"/sidecars/*",
	"/pools",
	"/pools/",
	"/placements",
	"/placements/*",
}

// SignIn is what the dashboard needs to sign people in by OIDC. None of it is secret.
type SignIn struct {
	Issuer       string `json:"issuer"`
	ClientID     string `json:"clientId"`
	Scopes       string `json:"scopes"`
	AuthorizeURL string `json:"authorizeUrl"`
	TokenURL     string `json:"tokenUrl"`
	// UseIDToken is false where the API's token is the access token.
	UseIDToken bool `json:"useIdToken"`
}

// Mount adds the pages and their assets. None needs a token: they hold no data. signIn may be nil.
func Mount(router chi.Router, signIn func() SignIn) {
	files, _ := fs.Sub(built, "built/dist") // It fails only for a malformed path.
	mount(router, files, signIn)
}

func mount(router chi.Router, files fs.FS, signIn func() SignIn) {
	for _, path := range dashboardPaths {
		router.Get(path, page(files, "index.html", dashboardPolicy, signIn))
	}
	router.Get("/reference", page(files, "reference.html", toolPolicy, nil))
	router.Get("/explorer", page(files, "explorer.html", toolPolicy, nil))
	router.With(middleware.Compress(5)).Get("/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		// Each name holds a hash of the content.
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		http.ServeFileFS(w, r, files, "assets/"+chi.URLParam(r, "name"))
	})
}

func page(files fs.FS, name, policy string, signIn func() SignIn) http.HandlerFunc {
	stored, err := fs.ReadFile(files, name)
	if err != nil {
		stored = []byte(unbuilt)
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		text, policy := stored, policy
		var settings SignIn
		if signIn != nil {
			settings = signIn()
		}
		if settings != (SignIn{}) {
			text = withSettings(text, settings)
			policy = allowingTokenEndpoint(policy, settings)
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		_, _ = w.Write(text)
	}
}

// withSettings adds the meta element that src/api/session.ts reads.
func withSettings(page []byte, settings SignIn) []byte {
	encoded, _ := json.Marshal(settings) // Strings and booleans always encode.
	meta := `<meta name="sign-in" content="` + html.EscapeString(string(encoded)) + `">`
	return bytes.Replace(page, []byte("</head>"), []byte(meta+"</head>"), 1)
}

// allowingTokenEndpoint lets the page fetch tokens from the issuer, once the issuer's endpoint is known.
func allowingTokenEndpoint(policy string, settings SignIn) string {
	endpoint, err := url.Parse(settings.TokenURL)
	if err != nil || endpoint.Host == "" {
		return policy
	}
	return policy + " " + endpoint.Scheme + "://" + endpoint.Host
}
