package auth

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/internal/decode"
)

// The configs of these tests are only parsed, so no issuer that they name is ever called.

const (
	corp     = `name: corp, url: "https://login.example.com", audiences: [tidegate]`
	github   = `name: github, url: "https://token.actions.githubusercontent.com", audiences: [tidegate]`
	second   = `name: second, url: "https://second.example.com", audiences: [tidegate]`
	everyone = `rules: [{when: {sub: "*"}, grants: {shop: viewer}}]`
)

func asJSON(t *testing.T, yaml string) []byte {
	t.Helper()
	document, err := decode.Config.File([]byte(yaml), decode.YAML)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func configOf(t *testing.T, issuers ...string) (*config, error) {
	t.Helper()
	text := "reservedNamespaces: [vault, 'platform-*']\nissuers: [{" + strings.Join(issuers, "}, {") + "}]"
	return parseConfig(asJSON(t, text), Options{SystemNamespace: "tidegate-system"})
}

// callerOf judges the claims, in YAML, of a token of the subject ada by an issuer with those settings.
func callerOf(t *testing.T, settings, claims string) (Caller, error) {
	t.Helper()
	c, err := configOf(t, corp+", "+settings)
	if err != nil {
		t.Fatal(err)
	}
	set := claimSet{"sub": "ada", "aud": "tidegate"}
	decoder := json.NewDecoder(bytes.NewReader(asJSON(t, "{"+claims+"}")))
	decoder.UseNumber()
	if err := decoder.Decode(&set); err != nil {
		t.Fatal(err)
	}
	return c.callerFor(&credential{issuer: c.issuers[0].URL, claims: set})
}

func wantWords(t *testing.T, what string, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%s: got %v, want an error with %q", what, err, words)
	}
}

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRulesGrantByClaims(t *testing.T) {
	const byRepository = `{when: {repository: "acme/{name}"}, grants: {"{name}": operator}}`
	const toShop = `, grants: {shop: operator}}`
	shop := Grants{"shop": Operator}
	for _, c := range []struct {
		rules, claims string
		want          Grants
	}{
		{byRepository, `repository: acme/shop`, shop},
		{byRepository, `repository: other/shop`, nil},
		{byRepository, `repository: not-acme/shop`, nil},
		{byRepository, `repository: acme/team/shop`, nil},
		{byRepository, `repository: acme/shop/fork`, nil},
		{byRepository, `repository: "acme/shop\n"`, nil},
		{byRepository, `repository: acme/Shop`, nil},
		{byRepository, `repository: acme/my.shop`, nil},
		{byRepository, `repository: acme/-shop`, nil},
		{byRepository, `repository: acme/` + strings.Repeat("a", 64), nil},
		{byRepository, `repository: acme/*`, nil},
		{byRepository, `repository: "acme/{name}"`, nil},
		{byRepository, `repository: acme/kube-system`, nil},
		{byRepository, `repository: acme/kube-public`, nil},
		{byRepository, `repository: acme/tidegate-system`, nil},
		{byRepository, `repository: acme/vault`, nil},
		{byRepository, `repository: acme/platform-db`, nil},
		{byRepository, `repository: acme/vault-ui`, Grants{"vault-ui": Operator}},
		{byRepository, `repository: {acme/shop: true}`, nil},
		{byRepository, `grants: {shop: admin}`, nil},
		{`{when: {team: "{name}"}, grants: {"{name}-system": admin}}`, `team: [kube, tidegate]`, nil},
		{`{when: {team: "{name}"}, grants: {"{name}": admin}}`, `team: "*"`, nil},
		{`{when: {team: sre}, grants: {kube-system: admin}}`, `team: sre`, Grants{"kube-system": Admin}},
		{`{when: {team: sre}` + toShop, `team: "*"`, nil},
		{`{when: {team: [a, b]}` + toShop, `team: [x, b]`, shop},
		{`{when: {team: a, ref: main}` + toShop, `team: a, ref: other`, nil},
		{`{when: {team: "*"}` + toShop, ``, nil},
		{`{when: {email: "*@acme.example"}` + toShop, `email: a@acme.example`, shop},
		{`{when: {email: "*@acme.example"}` + toShop, `email: a@acme-example`, nil},
		{`{when: {id: 12345678901, ok: true}` + toShop, `id: "12345678901", ok: "true"`, shop},
		{`{when: {id: "12345678901", ok: "true"}` + toShop, `id: 12345678901, ok: true`, shop},
		{`{when: {realm_access.roles: sre}` + toShop, `realm_access: {roles: [a, sre]}`, shop},
		{`{when: {"https://example.com/roles": sre}` + toShop, `"https://example.com/roles": [sre]`, shop},
		{`{when: {"https://example.com/app.roles": sre}` + toShop, `"https://example.com/app": {roles: sre}`, shop},
		{`{when: {a.b: sre}` + toShop, `a.b: sre, a: {b: other}`, nil},
		{
			`{when: {kubernetes.io.namespace: "{name}", kubernetes.io.serviceaccount.name: deployer}, ` +
				`grants: {"{name}": operator}}`,
			`kubernetes.io: {namespace: shop, serviceaccount: {name: deployer}}`,
			shop,
		},
		{`{when: {sub: "repo:acme/{name}:*"}, grants: {"{name}": operator}}`, `sub: "repo:acme/shop:ref:a/b"`, shop},
		{
			`{when: {groups: "team-{name}"}, grants: {"{name}": operator}}, {when: {sub: ada}, grants: {a: viewer}}`,
			`groups: [team-a, team-b, c]`,
			Grants{"a": Operator, "b": Operator},
		},
	} {
		caller, err := callerOf(t, "rules: ["+c.rules+"]", c.claims)
		if diff := cmp.Diff(c.want, caller.Grants); diff != "" {
			t.Errorf("%s with %s: %v\n%s", c.rules, c.claims, err, diff)
		}
		if c.want == nil {
			wantWords(t, c.claims, err, "no rule of issuer corp")
		}
	}
}

func TestAnIssuerSaysOnlyWhatItIsTrustedFor(t *testing.T) {
	const claims = `groups: [sre], grants: {"*": admin}, email: ada@example.com, app: {roles: dev, rights: {a: admin}}`
	for settings, want := range map[string]string{
		`subjectClaim: sub`:                            "corp:ada [] map[shop:viewer]",
		`subjectClaim: email`:                          "corp:ada@example.com [] map[shop:viewer]",
		`groupsClaim: groups`:                          "corp:ada [corp:sre] map[shop:viewer]",
		`groupsClaim: groups, groupsPrefix: ""`:        "corp:ada [sre] map[shop:viewer]",
		`groupsClaim: app.roles, groupsPrefix: staff/`: "corp:ada [staff/dev] map[shop:viewer]",
		`grantsClaim: app.rights`:                      "corp:ada [] map[a:admin shop:viewer]",
	} {
		caller, err := callerOf(t, everyone+", "+settings, claims)
		if got := fmt.Sprint(caller.Subject, " ", caller.Groups, caller.Grants); got != want {
			t.Errorf("%s: got %s, %v; want %s", settings, got, err, want)
		}
	}
	for _, c := range []struct{ settings, claims, words string }{
		{`require: {owner: 65}`, `owner: 66`, "claim owner"},
		{`require: {owner: 65}, grantsClaim: grants`, `grants: {a: admin}`, "claim owner"},
		{`subjectClaim: email`, ``, "no claim email"},
		{`subjectClaim: email`, `email: a@example.com, email_verified: false`, "not verified"},
		{`subjectClaim: sub`, `aud: [other]`, "audience"},
		{`subjectClaim: sub`, `aud: null`, "audience"},
		{`grantsClaim: grants`, `grants: {../a: admin}`, `"../a"`},
	} {
		_, err := callerOf(t, everyone+", "+c.settings, c.claims)
		wantWords(t, c.claims, err, c.words)
	}
}

func TestLongSubjectsStayApartInAHistory(t *testing.T) {
	long := "corp:" + strings.Repeat("é", 300)
	fitted := map[string]bool{}
	for _, subject := range []string{long + "a", long + "b", fitSubject(long + "a")} {
		got := fitSubject(subject)
		if len([]rune(got)) > maxSubjectRunes || !strings.HasPrefix(got, long[:405]) || fitted[got] {
			t.Errorf("got %s, which is too long, unreadable or another's", got)
		}
		fitted[got] = true
	}
	if fits := strings.Repeat("é", maxSubjectRunes-1); fitSubject(fits) != fits {
		t.Error("a subject that fits was changed")
	}
}

func TestReleasedTokensCannotPassForAConfiguredIssuers(t *testing.T) {
	c, err := configOf(t, corp+", "+everyone)
	if err != nil {
		t.Fatal(err)
	}
	for issuer, want := range map[string][]string{"": {"sre", "corp:sre"}, "https://flags.example.com": {"sre"}} {
		_, err := c.callerFor(&credential{issuer: issuer, caller: Caller{Subject: "corp:ada"}})
		wantWords(t, issuer, err, `begins with "corp:"`)
		bearer := Caller{Subject: "corporal:ada", Groups: []string{"sre", "corp:sre"}}
		got, err := c.callerFor(&credential{issuer: issuer, caller: bearer})
		if err != nil || got.Subject != bearer.Subject || !cmp.Equal(got.Groups, want) {
			t.Errorf("issuer %q: got %+v, %v", issuer, got, err)
		}
	}
}

func TestABadIssuerIsRefusedByName(t *testing.T) {
	secret := writeFile(t, "secret")
	asking := func(tokens string) string {
		const format = `, %s, introspection: {tokens: %q, clientId: a, clientSecretFile: %q}`
		return fmt.Sprintf(format, everyone, tokens, secret)
	}
	withRule := func(rule string) []string { return []string{corp + ", rules: [{" + rule + "}]"} }
	with := func(settings string) []string { return []string{settings + ", " + everyone} }
	const toName, signIn = `, grants: {"{name}": admin}`, `, signIn: {clientId: a}`
	for _, c := range []struct {
		issuers []string
		words   string
	}{
		{withRule(`grants: {a: admin}`), "issuers[0]: rules[0]: it has no condition"},
		{withRule(`when: {}, grants: {a: admin}`), "no condition"},
		{withRule(`when: {a: b}`), "no grants"},
		{withRule(`when: {a: null}, grants: {a: admin}`), "when: a: give a value"},
		{withRule(`when: {a: {b: c}}, grants: {a: admin}`), "with dots"},
		{withRule(`when: {a: []}, grants: {a: admin}`), "empty"},
		{withRule(`when: {a: 1.10}, grants: {a: admin}`), "in quotes"},
		{withRule(`When: {a: b}, grants: {a: admin}`), `unknown field "When"`},
		{withRule(`when: {a: b}, grants: {a: owner}`), "not a role"},
		{withRule(`when: {a: b}, grants: {"a-*": admin}`), `"a-*"`},
		{withRule(`when: {a: b}` + toName), "no claim in when"},
		{withRule(`when: {a: "{name}"}, grants: {a: admin}`), "no namespace in grants"},
		{withRule(`when: {a: "*/{name}"}` + toName), "different owners"},
		{withRule(`when: {a: "{name}*"}` + toName), "separator"},
		{withRule(`when: {a: "{owner}/{name}"}` + toName), "only in one {name}"},
		{withRule(`when: {a: "{name}/{name}"}` + toName), "only in one {name}"},
		{withRule(`when: {a: "{name}", b: "{name}"}` + toName), "only one claim"},
		{withRule(`when: {a: [b, "{name}"]}` + toName), "all values"},
		{[]string{corp}, "neither rules"},
		{with(github), "anyone can get a token"},
		{with(github + `, require: {ref: refs/heads/main}`), "repository_owner_id"},
		{with(github + `, require: {repository_owner: "acme*"}`), "anyone can get a token"},
		{with(github + `, require: {repository: [acme/shop, "*/shop"]}`), "anyone can get a token"},
		{with(`name: a, url: "https://gitlab.com", audiences: [a]`), "namespace_id"},
		{with(corp + `, require: {a: "{name}"}`), "require cannot"},
		{with(corp + `, groupsPrefix: a`), "needs groupsClaim"},
		{with(corp + `, audience: a`), `unknown field "audience"`},
		{with(corp + `, signIn: {}`), "signIn: it needs clientId"},
		{with(corp + `, signIn: {clientId: a, clientSecretFile: ` + writeFile(t, "\n") + `}`), "is empty"},
		{with(corp + `, introspection: {clientId: a}`), "which tokens may be sent"},
		{with(corp + `, introspection: {tokens: "*"}`), "clientSecretFile"},
		{with(corp + `, introspection: {tokens: "*", clientId: a, clientSecretFile: a, url: "http://a"}`), "https"},
		{with(`name: a, url: "http://login.example.com", audiences: [a]`), "not an https URL"},
		{with(`name: a, url: "https://a.example.com"`), "audiences needs a value"},
		{with(`name: a, url: "https://a.example.com", audiences: a`), "audiences must be a list"},
		{with(`name: a, url: "https://a.example.com", audiences: [1]`), "in quotes"},
		{with(`name: "a:b", url: "https://a.example.com", audiences: [a]`), "name:"},
		{with(`name: system, url: "https://a.example.com", audiences: [a]`), "Kubernetes' own"},
		{append(with(corp), with(corp)...), "issuers[1]: another issuer has the name"},
		{append(with(corp), with(strings.Replace(corp, "corp", "b", 1))...), "the same url"},
		{append(with(corp+signIn), with(second+signIn)...), "at one issuer"},
		{[]string{corp + asking("*"), second + asking("b_*")}, "could match both"},
		{[]string{corp + asking("a_b*"), second + asking("a_*")}, "could match both"},
	} {
		_, err := configOf(t, c.issuers...)
		wantWords(t, fmt.Sprint(c.issuers), err, c.words)
	}

	c, err := configOf(
		t,
		corp+asking("a_*"),
		second+asking("b_*"),
		github+`, require: {repository: "acme/*"}, `+everyone,
	)
	if err != nil || c.issuerToAsk("b_1").Name != "second" || c.issuerToAsk("c_1") != nil {
		t.Errorf("issuers with tokens that can be told apart: %v", err)
	}
}

func TestABadConfigIsRefusedByName(t *testing.T) {
	flags := Options{
		Issuer: &Issuer{options: IssuerOptions{URL: "https://login.example.com"}},
		SignIn: &SignInClient{ClientID: "a"},
	}
	for text, words := range map[string]string{
		"issuers:":                               "write issuers: []",
		"- name: a":                              "must be a mapping",
		"issuers: {a: b}":                        "issuers must be a list",
		"{issuers: [], reservedNamespaces: [A]}": `reservedNamespaces: "A"`,
		"issuers: [{" + corp + ", " + everyone + "}]":                          "also --oidc-issuer",
		"issuers: [{" + second + ", signIn: {clientId: a}, " + everyone + "}]": "--oidc-client-id",
	} {
		_, err := parseConfig(asJSON(t, text), flags)
		wantWords(t, text, err, words)
	}
}

func TestTheManualsFilesAreAccepted(t *testing.T) {
	manual, err := os.ReadFile("../../docs/tokens.md")
	if err != nil {
		t.Fatal(err)
	}
	example := func(start string) []byte {
		return asJSON(t, regexp.MustCompile("(?s)```yaml\n(" + start + ".*?)```").FindStringSubmatch(string(manual))[1])
	}
	if _, err := parseConfig(example("reservedNamespaces:"), Options{}); err != nil {
		t.Error(err)
	}
	if _, err := parseWithdrawals(example("withdrawn:")); err != nil {
		t.Error(err)
	}
}
