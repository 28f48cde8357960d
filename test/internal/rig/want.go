package rig

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantEqual checks that two values are equal, and shows their difference if they are not.
func WantEqual[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// WantRefused checks a reply's status, and that its body has the words.
func WantRefused(t testing.TB, reply Reply, status int, words ...string) {
	t.Helper()
	if reply.Status != status {
		t.Fatalf("got %s, want %s", reply, http.StatusText(status))
	}
	WantWords(t, string(reply.Body), words...)
}

// WantWords checks that a text has the words.
func WantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from: %s", word, text)
		}
	}
}

// Want checks a reply's status.
func (r Reply) Want(t testing.TB, status int) {
	t.Helper()
	if r.Status != status {
		t.Fatalf("got %s, want status %d", r, status)
	}
}

// WantPut checks that a PUT has created or replaced its object.
func (r Reply) WantPut(t testing.TB) {
	t.Helper()
	if r.Status != http.StatusCreated {
		r.Want(t, http.StatusOK)
	}
}
