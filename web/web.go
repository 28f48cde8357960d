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
	"slices"
	"strings"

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
	"/new",
	"/signin",
	"/history",
	"/rollouts",
	"/rollouts/{namespace}/{name}",
	"/groups/new",
	"/groups/{namespace}/{name}",
	"/workloads",
	"/workloads/{namespace}/{kind}/{name}",
}

// editableSections each have a list, a form for a new object, and for each object a page and a form.
var editableSections = []string{"/policies", "/sidecars", "/pools", "/placements"}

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
	mount(router, builtFiles(), signIn)
}

// NotFound returns the handler of unknown addresses. A browser gets the dashboard, which says that there is no such
// page. Other clients, and all paths of the API, go to forPrograms. signIn may be nil.
func NotFound(signIn func() SignIn, forPrograms http.HandlerFunc) http.HandlerFunc {
	forBrowsers := page(builtFiles(), "index.html", dashboardPolicy, signIn, http.StatusNotFound)
	return func(w http.ResponseWriter, r *http.Request) {
		if wantsPage(r) {
			forBrowsers(w, r)
			return
		}
		forPrograms(w, r)
	}
}

func wantsPage(r *http.Request) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	isAPI := first == "api" || first == "graphql"
	// Some programs list HTML among much else, but only a browser that opens a page asks for XHTML too.
	isBrowser := strings.HasPrefix(r.Header.Get("Accept"), "text/html,application/xhtml+xml")
	return r.Method == http.MethodGet && isBrowser && !isAPI
}

func builtFiles() fs.FS {
	files, _ := fs.Sub(built, "built/dist") // It fails only for a malformed path.
	return files
}

func mount(router chi.Router, files fs.FS, signIn func() SignIn) {
	paths := slices.Clone(dashboardPaths)
	for _, section := range editableSections {
		object := section + "/{namespace}/{name}"
		paths = append(paths, section, section+"/new", object, object+"/edit")
	}
	dashboard := page(files, "index.html", dashboardPolicy, signIn, http.StatusOK)
	router.Get("/", dashboard)
	for _, path := range paths {
		router.Get(path, dashboard)
		router.Get(path+"/", dashboard)
	}
	router.Get("/reference", page(files, "reference.html", toolPolicy, nil, http.StatusOK))
	router.Get("/explorer", page(files, "explorer.html", toolPolicy, nil, http.StatusOK))
	router.With(middleware.Compress(5)).Get("/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		// Each name holds a hash of the content.
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		http.ServeFileFS(w, r, files, "assets/"+chi.URLParam(r, "name"))
	})
}

func page(files fs.FS, name, policy string, signIn func() SignIn, status int) http.HandlerFunc {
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
		w.WriteHeader(status)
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
