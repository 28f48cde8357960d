package auth

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// mustKnow verifies a token, and checks that the next request will find it remembered.
func mustKnow(t *testing.T, v *Verifier, token string) Caller {
	t.Helper()
	caller, err := v.Verify(t.Context(), token)
	if err != nil || v.own.known(token) == nil {
		t.Fatalf("the token is not remembered; the error is %v", err)
	}
	return caller
}

func TestARememberedTokenExpiresOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := NewVerifier(ownSecret, nil)
		token := ownToken(t, jwt.MapClaims{"sub": "ci"})
		time.Sleep(time.Until(mustKnow(t, v, token).Expires) - time.Nanosecond)
		mustKnow(t, v, token)
		time.Sleep(time.Nanosecond)
		_, err := v.Verify(t.Context(), token)
		wantWords(t, "at its expiry", err, "has expired")
	})
}

func TestARememberedTokenFollowsTheWithdrawals(t *testing.T) {
	r := newTestReloader(t)
	token := ownToken(t, jwt.MapClaims{"sub": "ci", "jti": "one"})
	for _, entry := range []string{`{token: one}`, `{subject: ci}`} {
		mustKnow(t, r.verifier, token)
		r.withdraw(t, entry)
		if _, err := r.verifier.Verify(t.Context(), token); !errors.Is(err, errWithdrawn) {
			t.Errorf("%s: got %v", entry, err)
		}
		r.withdraw(t, ``)
	}
}

func TestARememberedTokenVouchesForNoOtherSignature(t *testing.T) {
	v := NewVerifier(ownSecret, nil)
	token := ownToken(t, jwt.MapClaims{"sub": "ci"})
	mustKnow(t, v, token)
	other := ownToken(t, jwt.MapClaims{"sub": "ada"})
	_, err := v.Verify(t.Context(), token[:strings.LastIndex(token, ".")]+other[strings.LastIndex(other, "."):])
	wantWords(t, "with another signature", err, "not signed")
}

func TestCallersOfOneTokenShareNothing(t *testing.T) {
	v := NewVerifier(ownSecret, nil)
	token := ownToken(t, jwt.MapClaims{"sub": "ci", "grants": Grants{"shop": Viewer}, "groups": []string{"dev"}})
	first := mustKnow(t, v, token)
	first.Grants["shop"] = Admin
	first.Groups[0] = "sre"
	if second := mustKnow(t, v, token); second.Grants["shop"] != Viewer || second.Groups[0] != "dev" {
		t.Errorf("the second caller is %+v", second)
	}
}
