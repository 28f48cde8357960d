package viewcache

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// heldFetches answers each field with its name and the number of the round trip, once the test lets it.
type heldFetches struct {
	release chan error
	sizes   []int
}

func (h *heldFetches) fetch(fields []any) (values []any, err error) {
	h.sizes = append(h.sizes, len(fields))
	for _, field := range fields {
		values = append(values, fmt.Sprint(field, "@", len(h.sizes)))
	}
	return values, <-h.release
}

func TestReadsThatArriveDuringARoundTripShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b batcher
		held := &heldFetches{release: make(chan error)}
		start := func(field string, want any) {
			go func() {
				if got := b.get(field, held.fetch); got != want {
					t.Errorf("%s is %v, want %v", field, got, want)
				}
			}()
			synctest.Wait()
		}
		finish := func(err error) {
			held.release <- err
			synctest.Wait()
		}
		start("a", "a@1")
		start("a", "a@2")
		start("b", "b@2")
		start("a", "a@2")
		finish(nil)
		start("a", nil)
		start("c", nil)
		finish(nil)
		for i := range maxBatchFields + 1 {
			start(fmt.Sprint(i), fmt.Sprint(i, "@", 4+i/maxBatchFields))
		}
		finish(errors.New("the third round trip fails"))
		finish(nil)
		finish(nil)
		if got, want := fmt.Sprint(held.sizes), fmt.Sprint([]int{1, 2, 2, maxBatchFields, 1}); got != want {
			t.Errorf("the round trips have %s fields, want %s", got, want)
		}
	})
}

func TestAReadSeesEveryWriteThatWasMadeBeforeIt(t *testing.T) {
	var b batcher
	var stored atomic.Int64
	fetch := func([]any) ([]any, error) { return []any{stored.Load()}, t.Context().Err() }
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			for range 1000 {
				written := stored.Add(1)
				if got := b.get("a", fetch).(int64); got < written {
					t.Errorf("got %d after %d was written", got, written)
					return
				}
			}
		})
	}
	callers.Wait()
}
