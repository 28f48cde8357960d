package turn

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func want(t *testing.T, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Fatalf("got %v, want %v", got, wanted)
	}
}

func TestNoSubjectShutsTheOthersOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, ctx := NewQueue(), t.Context()
		first, other := queue.For("a", time.Second), queue.For("b", time.Second)
		want(t, first.Take(ctx), nil)
		want(t, first.Take(ctx), nil)
		want(t, first.Another(time.Second).Take(ctx), ErrBusy)

		slowSender := queue.For("c", time.Second)
		want(t, slowSender.WaitForSubject(ctx), nil)
		want(t, other.Take(ctx), nil)
		want(t, slowSender.Take(ctx), ErrBusy)
		other.End()
		want(t, slowSender.Take(ctx), nil)

		for _, turn := range []*Turn{first, other, slowSender} {
			turn.End()
		}
		if len(queue.subjects) > 0 || len(queue.places) > 0 {
			t.Errorf("%d subjects and %d places are left", len(queue.subjects), len(queue.places))
		}
	})
}

func TestALongRequestLosesItsPlaceButHoldsUpItsOwnSubject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, ctx := NewQueue(), t.Context()
		for _, subject := range []string{"a", "b", "c"} {
			turn := queue.For(subject, 2*maxHold)
			defer turn.End()
			want(t, turn.Take(ctx), nil)
		}
		want(t, queue.For("a", 2*maxHold).Take(ctx), ErrBusy)
	})
}
