package rig

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

// Wait is a tool's wait for a release, which runs beside the test.
type Wait struct {
	t     testing.TB
	ended chan struct{}
	err   error
}

// InBackground takes a function that returns when the test's context ends.
func InBackground(t testing.TB, run func() error) *Wait {
	w := &Wait{t: t, ended: make(chan struct{})}
	go func() {
		defer close(w.ended)
		w.err = run()
	}()
	t.Cleanup(func() { <-w.ended })
	return w
}

// WantWaiting checks that the tool goes on waiting.
func (w *Wait) WantWaiting() {
	w.t.Helper()
	Consistently(w.t, "the tool waits", time.Second, func() error {
		select {
		case <-w.ended:
			return fmt.Errorf("it has returned %v", w.err) //nolint:errorlint // The error may be nil.
		default:
			return nil
		}
	})
}

// Result fails the test unless the wait ends long before the tool's own timeout would end it.
func (w *Wait) Result() error {
	w.t.Helper()
	Eventually(w.t, "the tool", func() error {
		select {
		case <-w.ended:
			return nil
		default:
			return errors.New("it still waits")
		}
	})
	return w.err
}

// WantSuccess waits for the tool to succeed.
func (w *Wait) WantSuccess() {
	w.t.Helper()
	Must(w.t, w.Result())
}

// WantFailure waits for the tool to fail with the words.
func (w *Wait) WantFailure(words ...string) {
	w.t.Helper()
	err := w.Result()
	if err == nil {
		w.t.Fatal("the tool reports a success")
	}
	WantWords(w.t, err.Error(), words...)
}
