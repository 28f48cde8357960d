package service

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestRetryOnEndsWithTheFirstResultThatIsNoLostRace(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("changed"))
	for _, last := range []error{nil, context.DeadlineExceeded, errors.New("refused")} {
		conflictsLeft := 100
		err := retryOn(apierrors.IsConflict, func() error {
			if conflictsLeft == 0 {
				return last
			}
			conflictsLeft--
			return conflict
		})
		if !errors.Is(err, last) {
			t.Errorf("got %v, want %v", err, last)
		}
	}
}
