package rig

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// Monitor returns a client of the process's metrics listener.
func (s *Server) Monitor() *Client { return &Client{url: s.metricsURL} }

// Metrics returns what the process serves at /metrics.
func (s *Server) Metrics() string {
	return string(s.Monitor().Do(http.MethodGet, "/metrics", nil).Body)
}

// Metric returns the value of one series, by its name and labels as /metrics writes them.
func (s *Server) Metric(t testing.TB, series string) (value float64) {
	t.Helper()
	all := s.Metrics()
	_, rest, _ := strings.Cut(all, "\n"+series+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		t.Fatalf("there is no %s in %.300s", series, all)
	}
	return value
}

// AwaitMetrics returns once /metrics has each of the lines.
func (s *Server) AwaitMetrics(t testing.TB, lines ...string) {
	t.Helper()
	Eventually(t, "the metrics", func() error {
		all := s.Metrics()
		for _, line := range lines {
			if !strings.Contains(all, "\n"+line+"\n") {
				return fmt.Errorf("they lack %s", line)
			}
		}
		return nil
	})
}

// PeakMiB returns the most memory that the process has had resident.
func (s *Server) PeakMiB(t testing.TB) float64 {
	t.Helper()
	return UsageOf(t, s.process).PeakMiB
}

// Process returns the server's own process.
func (s *Server) Process() *sandbox.Process { return s.process }

// Usage is what a process has needed since its start.
type Usage struct {
	// PeakMiB is the most memory that it has had resident.
	PeakMiB    float64
	CPUSeconds float64
}

// UsageOf reads that of a running process.
func UsageOf(t testing.TB, process *sandbox.Process) Usage {
	t.Helper()
	proc, err := procfs.NewProc(process.PID())
	Must(t, err)
	status, err := proc.NewStatus()
	Must(t, err)
	stat, err := proc.Stat()
	Must(t, err)
	return Usage{PeakMiB: float64(status.VmHWM) / (1 << 20), CPUSeconds: stat.CPUTime()}
}
