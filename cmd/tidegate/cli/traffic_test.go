package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

func TestTrafficFlagsReplaceTheFilesFields(t *testing.T) {
	for args, want := range map[string]string{
		"":                 `{"httpRoute":"web","service":"web"}`,
		"--drain 1m":       `{"drainSeconds":60,"httpRoute":"web","service":"web"}`,
		"--grpc-route rpc": `{"grpcRoute":"rpc","service":"web"}`,
		"--no-traffic":     `{}`,
	} {
		var flags trafficFlags
		cmd := &cobra.Command{}
		flags.addFlags(cmd)
		flags.addNoneFlag(cmd)
		if err := cmd.ParseFlags(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		body := document{"traffic": map[string]any{"httpRoute": "web", "service": "web"}}
		flags.addTo(cmd, body)
		if got, _ := json.Marshal(body["traffic"]); string(got) != want {
			t.Errorf("%q gives %s, want %s", args, got, want)
		}
	}
}

func TestAResizeLosesNoMatchThatItCannotSpell(t *testing.T) {
	header := store.HeaderMatch{Name: "user", Value: "test-.*", Type: store.HeaderMatchRegularExpression}
	match := []store.RequestMatch{{Headers: []store.HeaderMatch{header}}}
	batches := make([]service.BatchInput, 1)
	err := keepMatches(batches, []store.Batch{{State: store.BatchWaiting, Match: match}})
	if err != nil || !cmp.Equal(batches[0].Match, match) {
		t.Errorf("a started batch gives %v and %v", batches[0].Match, err)
	}
	err = keepMatches(batches, []store.Batch{{State: store.BatchPending, Match: match}})
	if err == nil || !strings.Contains(err.Error(), "with -f") {
		t.Errorf("a pending batch gives %v", err)
	}
}

func TestAWatchAndTheHistoryShowWeights(t *testing.T) {
	five := new(int32(5))
	r := &store.Rollout{Name: "r", Phase: store.PhaseRolling, Traffic: &store.Traffic{}, Weight: five, Matching: true}
	if got := progressLine(r); !strings.Contains(got, "ready, weight 5% and a match:") {
		t.Errorf("a watch prints %q", got)
	}
	batch := store.BatchSummary{Replicas: store.IntOrPercent{Value: 1}, Weight: five, MatchHeaders: []string{"a", "b"}}
	if got := summariesText([]store.BatchSummary{batch}); got != "1:weight=5%:match(a+b)" {
		t.Errorf("the history prints %q", got)
	}
}
