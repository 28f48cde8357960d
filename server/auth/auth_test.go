package auth_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tidegate.dev/tidegate/server/auth"
)

const secret = "0123456789abcdef0123456789abcdef"

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one that mentions %q", err, part)
	}
}

func TestLoadSecret(t *testing.T) {
	load := func(content string) ([]byte, error) {
		path := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return auth.LoadSecret(path)
	}
	for _, end := range []string{"", "\n", "\r\n"} {
		if got, err := load(secret + end); err != nil || string(got) != secret {
			t.Errorf("with %q at the end: got %q, %v", end, got, err)
		}
	}
	for _, content := range []string{"", "\n", secret[1:] + "\n"} {
		_, err := load(content)
		wantError(t, err, "openssl rand")
	}
	_, err := auth.LoadSecret(filepath.Join(t.TempDir(), "missing"))
	wantError(t, err, "missing")
}

func TestParseGrants(t *testing.T) {
	got, err := auth.ParseGrants([]string{"shop=operator", "*=viewer", "shop=operator"})
	if want := (auth.Grants{"shop": auth.Operator, "*": auth.Viewer}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for texts, part := range map[string]string{
		"shop":                   "NAMESPACE=ROLE",
		"shop=owner":             `"owner"`,
		"shop=":                  "not a role",
		"=admin":                 "namespace",
		"shop-*=admin":           `"shop-*"`,
		"shop=admin shop=viewer": "one role",
	} {
		_, err := auth.ParseGrants(strings.Fields(texts))
		wantError(t, err, part)
	}
}

func TestTheStrongerGrantCounts(t *testing.T) {
	grants := auth.Grants{"shop": auth.Admin, "blog": auth.Viewer, "*": auth.Operator}
	for _, c := range []struct {
		grants    auth.Grants
		namespace string
		role      auth.Role
		want      bool
	}{
		{grants, "shop", auth.Admin, true},
		{grants, "blog", auth.Operator, true},
		{grants, "blog", auth.Admin, false},
		{grants, "other", auth.Viewer, true},
		{grants, auth.Everywhere, auth.Admin, false},
		{grants, "shop", "", false},
		{auth.Grants{"shop": auth.Admin}, "blog", auth.Viewer, false},
		{auth.Grants{"shop": auth.Admin}, "", auth.Viewer, false},
		{nil, "shop", auth.Viewer, false},
	} {
		if got := c.grants.Allows(c.namespace, c.role); got != c.want {
			t.Errorf("%v allows %q in %q = %t, want %t", c.grants, c.role, c.namespace, got, c.want)
		}
	}
}

func TestVisible(t *testing.T) {
	if got, all := (auth.Grants{"shop": auth.Admin, "blog": auth.Viewer}).Visible(); all ||
		!slices.Equal(got, []string{"blog", "shop"}) {
		t.Errorf("two grants: got %v, all = %t", got, all)
	}
	if _, all := (auth.Grants{"*": auth.Viewer}).Visible(); !all {
		t.Error("a grant on * does not see everything")
	}
	if got, all := (auth.Grants{}).Visible(); all || len(got) > 0 {
		t.Errorf("no grants: got %v, all = %t", got, all)
	}
}

func TestSignedTokenVerifies(t *testing.T) {
	grants := auth.Grants{"shop": auth.Operator}
	token, err := auth.Sign([]byte(secret), "ci", grants, time.Now().Add(time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	caller, err := auth.NewVerifier([]byte(secret), nil).Verify(t.Context(), token)
	if err != nil || caller.Subject != "ci" || !maps.Equal(caller.Grants, grants) {
		t.Errorf("got %+v, %v", caller, err)
	}
	_, err = auth.Sign([]byte(secret), "", grants, time.Now())
	wantError(t, err, "subject")
	_, err = auth.Sign([]byte("short"), "ci", grants, time.Now())
	wantError(t, err, "at least 32")
}

func forge(t *testing.T, method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	t.Helper()
	claims := jwt.MapClaims{
		"sub":    "ci",
		"aud":    "tidegate",
		"exp":    time.Now().Add(time.Hour).Unix(),
		"grants": map[string]string{"shop": "admin"},
	}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestVerifyRefuses(t *testing.T) {
	verifier := auth.NewVerifier([]byte(secret), nil)
	signed := func(changes jwt.MapClaims) string { return forge(t, jwt.SigningMethodHS256, []byte(secret), changes) }
	if _, err := verifier.Verify(t.Context(), signed(nil)); err != nil {
		t.Fatalf("the token that the cases start from is refused: %v", err)
	}
	for name, c := range map[string]struct{ token, part string }{
		"not a JWT":         {"hello", "not a JWT"},
		"unsigned":          {forge(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil), "not signed"},
		"another algorithm": {forge(t, jwt.SigningMethodHS512, []byte(secret), nil), "not signed"},
		"another key":       {forge(t, jwt.SigningMethodHS256, []byte(secret+"x"), nil), "not signed"},
		"expired":           {signed(jwt.MapClaims{"exp": time.Now().Add(-time.Second).Unix()}), "expired"},
		"no expiry":         {signed(jwt.MapClaims{"exp": nil}), "exp"},
		"not valid yet":     {signed(jwt.MapClaims{"nbf": time.Now().Add(time.Hour).Unix()}), "not valid yet"},
		"another audience":  {signed(jwt.MapClaims{"aud": "other"}), "audience"},
		"no audience":       {signed(jwt.MapClaims{"aud": nil}), "aud"},
		"no subject":        {signed(jwt.MapClaims{"sub": nil}), "subject"},
		"unknown role":      {signed(jwt.MapClaims{"grants": map[string]string{"shop": "root"}}), `"root"`},
		"path as namespace": {signed(jwt.MapClaims{"grants": map[string]string{"../x": "viewer"}}), `"../x"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := verifier.Verify(t.Context(), c.token)
			wantError(t, err, c.part)
		})
	}
}

func TestVerifierWithoutSecretAcceptsNothing(t *testing.T) {
	_, err := auth.NewVerifier(nil, nil).Verify(t.Context(), forge(t, jwt.SigningMethodHS256, []byte{}, nil))
	wantError(t, err, "not signed")
}
