// Package headroom lets a busy server collect garbage less often.
//
// Go collects when the heap has grown by a percentage. A replica keeps only about 10 MiB, so thousands of reads a
// second would start a collection every few hundred reads, and spend over a quarter of the processor on that.
package headroom

import (
	"context"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// A server is busy if it has had busyRequests in the last interval.
	interval     = 500 * time.Millisecond
	busyRequests = 500
	// extraBytes is how much more than usual the heap may then grow between two collections.
	extraBytes = 16 << 20
	// minLiveBytes stands in for a heap that is smaller, or that has not been measured yet.
	minLiveBytes = 4 << 20
)

// WhileBusy returns a handler that counts requests, and gives the heap more room while there are many, until ctx ends.
// It does nothing if GOGC is set.
func WhileBusy(ctx context.Context, next http.Handler) http.Handler {
	if os.Getenv("GOGC") != "" {
		return next
	}
	var requests atomic.Int64
	go follow(ctx, &requests)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		next.ServeHTTP(w, r)
	})
}

// follow raises the percentage for each busy spell, and then puts back the one that it found.
func follow(ctx context.Context, requests *atomic.Int64) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	nextIsBusy := func() bool {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
			return requests.Swap(0) >= busyRequests
		}
	}
	for ctx.Err() == nil {
		if !nextIsBusy() {
			continue
		}
		usual := read("/gc/gogc:percent")
		for isBusy := true; isBusy; isBusy = nextIsBusy() {
			debug.SetGCPercent(usual + extraPercent(read("/gc/heap/live:bytes")))
		}
		debug.SetGCPercent(usual)
	}
}

// extraPercent returns extraBytes as a share of the heap: 160 for a heap of 10 MiB, and 1 for one of 1 GiB.
func extraPercent(liveBytes int) int { return 100 * extraBytes / max(liveBytes, minLiveBytes) }

func read(metric string) int {
	samples := []metrics.Sample{{Name: metric}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64())
}
