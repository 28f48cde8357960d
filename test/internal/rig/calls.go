package rig

import (
	"strconv"
	"strings"
	"testing"
)

// WebhookCalls returns how often kube-apiserver has called Tidegate's webhooks, by its own metrics.
func (r *Rig) WebhookCalls(t testing.TB) (calls float64) {
	t.Helper()
	metrics, err := r.Kubectl("get", "--raw", "/metrics")
	Must(t, err)
	for line := range strings.SplitSeq(metrics, "\n") {
		isCount := strings.HasPrefix(line, "apiserver_admission_webhook_request_total{")
		if !isCount || !strings.Contains(line, `.tidegate.dev"`) {
			continue
		}
		_, value, _ := strings.Cut(line, "} ")
		count, err := strconv.ParseFloat(value, 64)
		Must(t, err)
		calls += count
	}
	return calls
}
