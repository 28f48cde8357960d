package api

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/test/internal/provider"
	"tidegate.dev/tidegate/test/internal/rig"
)

// chartsFile renders the chart with the values, and returns all of it and the file in one of its ConfigMaps.
func chartsFile(t *testing.T, values, name string) (rendered, content string) {
	rendered, err := rig.Shared().Helm("template", "./deploy", "-f", save(t, "values.yaml", []byte(values)))
	rig.Must(t, err)
	line := regexp.MustCompile(`(?m)^  ` + regexp.QuoteMeta(name) + `: (.*)$`).FindStringSubmatch(rendered)
	if line == nil {
		t.Fatalf("the chart has no file %s:\n%s", name, rendered)
	}
	rig.Must(t, yaml.Unmarshal([]byte(line[1]), &content))
	return rendered, content
}

func TestOpaqueTokensGoOnlyToTheIssuerThatIsNamedForThem(t *testing.T) {
	t.Parallel()
	asked, unasked := provider.Start(t), provider.Start(t)
	rendered, config := chartsFile(t, fmt.Sprintf(`auth:
  oidc:
    issuers:
      - {name: other, url: %q, audiences: [tidegate], rules: [{when: {sub: "*"}, grants: {a: viewer}}]}
      - name: corp
        url: %q
        audiences: [tidegate]
        require: {tenant: 12345678}
        introspection: {tokens: "*", clientId: tidegate, existingSecret: corp-client}
        rules: [{when: {team: "{name}"}, grants: {"{name}": operator}}]
`, unasked.URL, asked.URL), "issuers.yaml")
	const mount = "/etc/tidegate/oidc-introspection-corp"
	rig.WantWords(t, rendered, "--oidc-config=", "mountPath: "+mount+",", `secretName: "corp-client"`)
	config = strings.ReplaceAll(config, mount, filepath.Dir(asked.SecretFile))
	api := replica(t, "--oidc-config", save(t, "issuers.yaml", []byte(config)))

	member := provider.Claims{"tenant": "12345678", "team": "shop"}
	token := asked.Opaque("ada", member)
	for range 3 {
		rig.WantWords(t, viewerAt(api, token).String(), `"subject":"corp:ada"`, `"namespace":"shop"`)
		wantRefusal(t, viewerAt(api, "made-up"), "UNAUTHENTICATED", "unknown")
	}
	own := rig.Shared().Token("ci", "a=viewer")
	viewerAt(api, own).Want(t, http.StatusOK)
	viewerAt(api, unasked.JWT("ada", nil)).Want(t, http.StatusOK)
	for _, damaged := range []string{own[:len(own)/2], `"` + own + `"`, "Bearer " + own} {
		wantRefusal(t, viewerAt(api, damaged), "UNAUTHENTICATED", "not a JWT")
	}
	if got, others := asked.Introspections.Load(), unasked.Introspections.Load(); got != 2 || others != 0 {
		t.Errorf("the issuer was asked %d times and the other %d times, want 2 and 0", got, others)
	}

	later := asked.Opaque("bob", member)
	rig.ReplaceFile(t, asked.SecretFile, "outdated")
	wantRefusal(t, viewerAt(api, later), "UNAVAILABLE", "issuer")
	awaitLog(t, api, "401 Unauthorized")
	rig.ReplaceFile(t, asked.SecretFile, asked.Secret)
	viewerAt(api, later).Want(t, http.StatusOK)
	for _, secret := range []string{token, later, asked.Secret} {
		if strings.Contains(api.Log(), secret) {
			t.Errorf("the log has %s", secret)
		}
	}
}

// authorize goes through the provider's pages as a browser does, and returns the code that it is sent back with.
func authorize(t *testing.T, issuer *provider.Provider, redirect, verifier string) (code string) {
	client := oauth2.Config{
		ClientID:    provider.ClientID,
		Endpoint:    oauth2.Endpoint{AuthURL: issuer.URL + "/authorize"},
		RedirectURL: redirect,
		Scopes:      []string{"openid", "offline_access"},
	}
	response, err := http.Get(client.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)))
	rig.Must(t, err)
	rig.Must(t, response.Body.Close())
	return response.Request.URL.Query().Get("code")
}

func TestTheServerAddsTheClientSecretOnlyToASignIn(t *testing.T) {
	t.Parallel()
	issuer := provider.Start(t)
	api := replica(t, "--oidc-issuer", issuer.URL, "--oidc-client-id", provider.ClientID,
		"--oidc-client-secret-file", issuer.SecretFile)
	issuer.AllowSignIn(api.URL, provider.Claims{"grants": map[string]string{"shop": "viewer"}})
	redeem := func(at *rig.Server, form url.Values) rig.Reply {
		const asForm = "application/x-www-form-urlencoded"
		return at.As("").Do(http.MethodPost, "/signin/token", form.Encode(), "Content-Type", asForm)
	}
	withCode := func(sent string) url.Values {
		return url.Values{
			"grant_type":    {"authorization_code"},
			"code":          {authorize(t, issuer, api.URL+"/signin", "the-verifier")},
			"code_verifier": {sent},
			"redirect_uri":  {api.URL + "/signin"},
		}
	}
	rig.WantRefused(t, redeem(api, withCode("")), http.StatusBadRequest, "code_verifier")
	rig.WantRefused(t, redeem(api, withCode("another")), http.StatusBadRequest, `"error":"invalid_`)
	ofTheClient := url.Values{"grant_type": {"client_credentials"}, "scope": {"ada"}}
	rig.WantRefused(t, redeem(api, ofTheClient), http.StatusBadRequest, "invalid_request")
	rig.WantRefused(t, redeem(server, ofTheClient), http.StatusNotFound, "no client with a secret")

	form := withCode("the-verifier")
	for range 2 {
		var tokens struct {
			ID      string `json:"id_token"`
			Refresh string `json:"refresh_token"`
		}
		reply := redeem(api, form)
		reply.Want(t, http.StatusOK)
		reply.Decode(t, &tokens)
		rig.WantWords(t, viewerAt(api, tokens.ID).String(), `"subject":"grace"`, `"namespace":"shop"`)
		form = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {tokens.Refresh}}
	}
	page := api.As("").Do(http.MethodGet, "/", nil).String()
	if !strings.Contains(page, "/signin/token") || strings.Contains(page+api.Log(), issuer.Secret) {
		t.Errorf("the page must have the server's route, and neither it nor the log the secret:\n%s", page)
	}

	rig.Must(t, os.Remove(issuer.SecretFile))
	rig.WantRefused(t, redeem(api, form), http.StatusServiceUnavailable, "server's log")
	awaitLog(t, api, "read the client secret")
}
