package watermark

import (
	"testing"
	"testing/synctest"
	"time"

	"tidegate.dev/tidegate/store"
)

const key = "shop/web"

func TestWhichCachedVersionsAMarkAdmits(t *testing.T) {
	for _, c := range []struct {
		name   string
		mark   Version
		cached uint64
		want   bool
	}{
		{"an older version", Version{Number: 5}, 4, false},
		{"the same version", Version{Number: 5}, 5, true},
		{"no entry for a stored object", Version{Number: 5}, 0, false},
		{"the version that was deleted", Version{Number: 5, Deleted: true}, 5, false},
		{"no entry for a deleted object", Version{Number: 5, Deleted: true}, 0, true},
		{"a new object of the same name", Version{Number: 5, Deleted: true}, 6, true},
	} {
		marks := NewVersions()
		marks.Raise(key, c.mark)
		marks.Raise(key, Version{Number: 1}) // A slow read lowers nothing.
		selection := marks.Select(func(string) bool { return true }, Unexpired)
		selected := selection.Admits(func(string) uint64 { return c.cached })
		if direct := marks.Admits(key, c.cached, Unexpired); direct != c.want || selected != c.want {
			t.Errorf("%s: the marks say %t and their selection %t, want %t", c.name, direct, selected, c.want)
		}
	}
}

func TestAnExpiredMarkLastsThroughAnOutageForStaleReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		marks := NewVersions()
		marks.Raise(key, Version{Number: 5})
		time.Sleep(lifetime / 2)
		marks.Raise(key, Version{Number: 5})
		time.Sleep(lifetime / 2)
		if !marks.Admits(key, 4, Unexpired) {
			t.Error("the mark did not expire, or the same version prolonged it")
		}
		time.Sleep(time.Hour)
		if marks.Admits(key, 4, IncludingExpired) {
			t.Error("the mark was dropped although Kubernetes has not answered since")
		}
		marks.Raise("shop/other", Version{Number: 9})
		if !marks.Admits(key, 4, IncludingExpired) {
			t.Error("the mark is kept for ever")
		}
	})
}

func TestProgressFallsOnlyForALaterRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		marks := NewProgress()
		earlier := time.Now()
		time.Sleep(time.Millisecond)
		marks.Record(rolling(5), time.Now())
		marks.Record(rolling(3), earlier)
		if marks.Admits(rolling(4), Unexpired) {
			t.Error("a slow read lowered the mark")
		}
		time.Sleep(time.Millisecond)
		marks.Record(rolling(3), time.Now())
		if !marks.Admits(rolling(3), Unexpired) {
			t.Error("pods have failed, and the mark stays above them")
		}
	})
}

func TestTheScoreRisesThroughARollback(t *testing.T) {
	steps := []*store.Rollout{
		rolling(1),
		rolling(5),
		{Phase: store.PhaseRollingBack, UpdatedReplicas: 5},
		{Phase: store.PhaseRollingBack},
		{Phase: store.PhaseRolledBack},
	}
	for i := 1; i < len(steps); i++ {
		if score(steps[i]) <= score(steps[i-1]) {
			t.Errorf("step %d does not score above the one before", i)
		}
	}
}

// Every cached read of a rollout makes both checks.
func TestCheckingMarksAllocatesNothing(t *testing.T) {
	versions, progress := NewVersions(), NewProgress()
	cached := rolling(1)
	versions.Raise(key, Version{Number: 5})
	progress.Record(rolling(2), time.Now())
	allocations := testing.AllocsPerRun(100, func() {
		versions.Admits(key, 5, Unexpired)
		progress.Admits(cached, Unexpired)
	})
	if allocations > 0 {
		t.Errorf("got %g allocations", allocations)
	}
}

func rolling(updated int32) *store.Rollout {
	return &store.Rollout{UID: "uid", Phase: store.PhaseRolling, UpdatedReplicas: updated}
}
