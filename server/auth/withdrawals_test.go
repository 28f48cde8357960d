package auth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

var ownSecret = []byte(strings.Repeat("s", minSecretBytes))

func ownToken(t *testing.T, claims jwt.MapClaims) string {
	t.Helper()
	claims["aud"] = audience
	claims["exp"] = time.Now().Add(time.Hour).Unix()
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(ownSecret)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

// newTestReloader returns a reloader that does nothing until the test applies a document.
func newTestReloader(t *testing.T) *reloader {
	log := slog.New(slog.DiscardHandler)
	return newReloader(t.Context(), newVerifier(Options{Secret: ownSecret}, log), log)
}

func (r *reloader) withdraw(t *testing.T, entries string) {
	t.Helper()
	if err := r.applyWithdrawals(asJSON(t, "withdrawn: ["+entries+"]")); err != nil {
		t.Fatal(err)
	}
}

func TestWhatAnEntryWithdraws(t *testing.T) {
	noon := time.Date(2020, 1, 31, 12, 0, 0, 0, time.UTC).Unix()
	dated := ownToken(t, jwt.MapClaims{"sub": "ci", "jti": "one", "iat": noon})
	bare := ownToken(t, jwt.MapClaims{"sub": "ci"})
	for _, c := range []struct {
		entries, token string
		want           error
	}{
		{``, dated, nil},
		{`{token: one}`, dated, errWithdrawn},
		{`{token: " one "}`, dated, errWithdrawn},
		{`{token: one}`, bare, nil},
		{fmt.Sprintf(`{token: %q}`, TokenID(bare)), bare, errWithdrawn},
		{fmt.Sprintf(`{token: %q}`, TokenID(bare)), dated, nil},
		{`{subject: ci}`, dated, errWithdrawn},
		{`{subject: c}, {token: ci}`, dated, nil},
		{`{subject: ci, issuedBefore: 2020-01-31T12:00:01Z}`, dated, errWithdrawn},
		{`{subject: ci, issuedBefore: 2020-01-31T12:00:00Z}`, dated, nil},
		{`{subject: ci, issuedBefore: 2020-01-31T12:30:00+01:00}`, dated, nil},
		{`{subject: ci, issuedBefore: 2020-01-01T00:00:00Z}`, bare, errWithdrawn},
		{`{subject: ci}, {subject: ci, issuedBefore: 2020-01-01T00:00:00Z}`, dated, errWithdrawn},
	} {
		r := newTestReloader(t)
		r.withdraw(t, c.entries)
		if _, err := r.verifier.Verify(t.Context(), c.token); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.entries, err, c.want)
		}
	}
}

func TestABadWithdrawalIsRefusedByName(t *testing.T) {
	token := ownToken(t, jwt.MapClaims{"sub": "ci"})
	for entries, words := range map[string]string{
		``:                          "write withdrawn: []",
		`[a]`:                       "withdrawn[0]: it must be a mapping",
		`[{token: a}, {}]`:          "withdrawn[1]: give either",
		`[{token: a, subject: b}]`:  "give either",
		`[{subject: 1234}]`:         "subject must be text",
		`[{subject: a, before: b}]`: `unknown field "before"`,
		`[{subject: a, issuedBefore: 2027-01-31}]`: "with its zone",
		`[{subject: a, issuedBefore: ""}]`:         "with its zone",
		`[{token: a, issuedBefore: b}]`:            "goes with subject",
		`[{token: ` + token + `}]`:                 "tidegate token id",
	} {
		_, err := parseWithdrawals(asJSON(t, "withdrawn: "+entries))
		wantWords(t, entries, err, words)
		if strings.Contains(fmt.Sprint(err), token) {
			t.Errorf("the error has the token: %v", err)
		}
	}
}

func TestAnotherSignatureGivesNoOtherID(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	unsigned := jwt.NewWithClaims(jwt.SigningMethodES256, jwt.MapClaims{"sub": "ci"})
	one, _ := unsigned.SignedString(key)
	other, _ := unsigned.SignedString(key)
	if one == other || TokenID(one) != TokenID(other) {
		t.Errorf("%s has the ID %s, and %s has %s", one, TokenID(one), other, TokenID(other))
	}
}

func TestOurTokensHaveGroupsAndAnIDOfTheirOwn(t *testing.T) {
	bearer := Caller{Subject: "ci", Groups: []string{"sre", "dev"}, Expires: time.Now().Add(time.Hour)}
	one, _ := SignFor(ownSecret, bearer)
	other, _ := SignFor(ownSecret, bearer)
	verifier := NewVerifier(ownSecret, nil)
	got, err := verifier.Verify(t.Context(), one)
	if err != nil || !slices.Equal(got.Groups, bearer.Groups) || got.TokenID != TokenID(one) {
		t.Errorf("got %+v, %v", got, err)
	}
	if TokenID(one) == TokenID(other) {
		t.Error("two tokens have one ID")
	}
	odd := ownToken(t, jwt.MapClaims{"sub": "ci", "groups": map[string]int{"sre": 1}})
	if got, err := verifier.Verify(t.Context(), odd); err != nil || len(got.Groups) > 0 {
		t.Errorf("with groups that are no list: got %+v, %v", got, err)
	}
}

func TestAWatchMissesNoWithdrawal(t *testing.T) {
	r := newTestReloader(t)
	caller, err := r.verifier.Verify(t.Context(), ownToken(t, jwt.MapClaims{"sub": "ci"}))
	if err != nil {
		t.Fatal(err)
	}
	var before, stopped, after error
	caller.OnWithdrawn(func(cause error) { before = cause })
	stop := caller.OnWithdrawn(func(cause error) { stopped = cause })
	stop()
	r.withdraw(t, `{subject: other}`)
	if before != nil {
		t.Fatalf("another's withdrawal ended the watch: %v", before)
	}
	r.withdraw(t, `{subject: ci}`)
	caller.OnWithdrawn(func(cause error) { after = cause })
	if !errors.Is(before, errWithdrawn) || !errors.Is(after, errWithdrawn) || stopped != nil {
		t.Errorf("begun before: %v, begun after: %v, stopped: %v", before, after, stopped)
	}
}
