package headroom

import (
	"net/http"
	"runtime/debug"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const usual = 60

// percentsAfter sends so many requests in each interval, and returns the percentage that is in force after each.
func percentsAfter(t *testing.T, counts ...int) (percents []int) {
	defer debug.SetGCPercent(debug.SetGCPercent(usual))
	synctest.Test(t, func(t *testing.T) {
		handler := WhileBusy(t.Context(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		for _, count := range counts {
			for range count {
				handler.ServeHTTP(nil, nil)
			}
			time.Sleep(interval)
			synctest.Wait()
			percents = append(percents, read("/gc/gogc:percent"))
		}
	})
	return percents
}

func TestTheHeapHasMoreRoomOnlyWhileTheServerIsBusy(t *testing.T) {
	t.Setenv("GOGC", "")
	counts := []int{busyRequests - 1, busyRequests - 1, busyRequests, busyRequests, 0, busyRequests, 0}
	for i, percent := range percentsAfter(t, counts...) {
		isBusy := counts[i] == busyRequests
		if percent < usual || percent > usual+extraPercent(0) || (percent > usual) != isBusy {
			t.Errorf("after interval %d, with %d requests, the percentage is %d", i, counts[i], percent)
		}
	}
}

func TestGOGCOverrulesIt(t *testing.T) {
	t.Setenv("GOGC", "60")
	if got := percentsAfter(t, busyRequests); !slices.Equal(got, []int{usual}) {
		t.Errorf("the percentages are %v", got)
	}
}

func TestTheExtraRoomDoesNotGrowWithTheHeap(t *testing.T) {
	for liveBytes, want := range map[int]int{0: 400, 10 << 20: 160, 1 << 30: 1} {
		if got := extraPercent(liveBytes); got != want {
			t.Errorf("%d bytes get %d%%, want %d%%", liveBytes, got, want)
		}
	}
}
