// Package bench holds the benchmarks behind docs/performance.md. Each reports ratios to a baseline of the same run.
package bench

import (
	"slices"
	"testing"
	"time"

	"tidegate.dev/tidegate/test/internal/rig"
)

// start gives a benchmark a control plane of its own, so that no other's objects weigh on it.
func start(b *testing.B) (*rig.Rig, *rig.Client) {
	r := rig.New(b)
	binary, err := rig.Binary()
	rig.Must(b, err)
	server, err := r.ServeInOne(binary)
	rig.Must(b, err)
	return r, server.As(r.Token("bench", "*=admin"))
}

// writesSince counts the server's writes in the audit log, refused ones included and leases aside.
func writesSince(r *rig.Rig, begin time.Time) (n float64) {
	for _, e := range r.Requests("tidegate") {
		if !e.At.Before(begin) && e.Resource != "leases" && !slices.Contains([]string{"get", "list", "watch"}, e.Verb) {
			n++
		}
	}
	return n
}

// medians runs a measurement three times, and reports the median of each of its figures.
func medians(b *testing.B, measure func(round int) map[string]float64) {
	figures := map[string][]float64{}
	for round := range 3 {
		for unit, value := range measure(round) {
			figures[unit] = append(figures[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[1], unit)
	}
}
