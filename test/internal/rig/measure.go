package rig

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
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
func (s *Server) PeakMiB(t testing.TB) (peak float64) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.PID()))
	Must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &peak)
	Must(t, err)
	return peak / 1024
}
