package rig_test

import (
	"fmt"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

// recorder notes a failure instead of failing the test.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Fatalf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func TestACheckOfConsistentlyMayNotWait(t *testing.T) {
	inner := &recorder{TB: t}
	await := func() error {
		rig.Eventually(inner, "the pods", func() error { return nil })
		return nil
	}
	rig.Must(t, await())
	if inner.failure != "" {
		t.Fatalf("a plain wait failed: %s", inner.failure)
	}
	rig.Consistently(inner, "the pods", 0, await)
	rig.WantWords(t, inner.failure, "must look once", "the pods")
}
