package rig

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"time"
)

const (
	// patience bounds a wait that is expected to end in a moment, on a machine that may be very busy.
	patience = 90 * time.Second
	interval = 50 * time.Millisecond
)

// Eventually returns once check passes. If it never does, the test fails with its last error.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	forbidInsideConsistently(t, what)
	if err := poll(context.Background(), check); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

// Consistently fails the test unless check passes throughout d. However busy the machine is, the
// last check begins after d is over. The check must look once: if it waits, the test fails.
func Consistently(t testing.TB, what string, d time.Duration, check func() error) {
	t.Helper()
	for begin := time.Now(); ; time.Sleep(interval) {
		elapsed := time.Since(begin)
		if err := check(); err != nil {
			t.Fatalf("%s: no longer so after %s: %v", what, elapsed.Round(time.Millisecond), err)
		}
		if elapsed >= d {
			return
		}
	}
}

// forbidInsideConsistently fails a test that waits inside the check of a Consistently. Such a check would wait
// out the very change that it is meant to catch. The call stack tells, so other goroutines may wait meanwhile.
func forbidInsideConsistently(t testing.TB, what string) {
	t.Helper()
	consistently := runtime.FuncForPC(reflect.ValueOf(Consistently).Pointer()).Name()
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if frame.Function == consistently {
			t.Fatalf("a check of Consistently must look once, but this one waits for %s", what)
		}
	}
}

func poll(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %s", patience))
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w; last: %w", context.Cause(ctx), err)
		case <-time.After(interval):
		}
	}
}
