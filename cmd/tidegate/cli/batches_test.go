package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/server/service"
)

func spell(batches []service.BatchInput) string {
	var steps []string
	for _, batch := range batches {
		step := formatBatch(batch.Replicas, batch.BakeSeconds, batch.Pause)
		step += formatRequests(batch.Weight, batch.Match)
		steps = append(steps, step+formatNodeSelector(batch.NodeSelector))
	}
	return strings.Join(steps, ",")
}

var spellings = map[string]string{
	"1:pause,50%,100%":       "1:pause,50%,100%",
	" 3 : pause : 2m , 50 %": "3:120s:pause,50%",
	"":                       `batch 0: "" is neither`,
	"1,,2":                   `batch 1: "" is neither`,
	"5:zone=a:pause:os=":     "5:pause:os=:zone=a",
	"5:zone=a:zone=b":        `the label "zone" twice`,
	"1.5":                    `"1.5" is neither`,
	"1:60":                   `"60" is neither pause nor a bake`,
	"1:500ms":                "whole seconds",
	"1:1s:2s":                "two bakes",
	"1:1000000h":             "whole seconds",
	"99999999999":            "too large",

	"1:weight=0:header=x-canary=1:pause":    "1:pause:weight=0%:header=x-canary=1",
	"20%:header=a=b=c:weight=5%:header=d=e": "20%:weight=5%:header=a=b=c:header=d=e",
	"1:weight=half":                         `the weight "half" is not`,
	"1:weight=1:weight=2":                   "two weights",
	"1:header=x-canary":                     "has no value",
}

func TestBatchesAreReadOrRefusedByName(t *testing.T) {
	for text, want := range spellings {
		batches, err := parseBatches(text)
		if (err == nil && spell(batches) != want) || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gives %q and %v, want %q", text, spell(batches), err, want)
		}
	}
}

func FuzzBatches(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		batches, err := parseBatches(text)
		if err != nil {
			return
		}
		if len(batches) != strings.Count(text, ",")+1 ||
			strings.Contains(text, "pause") != strings.Contains(spell(batches), "pause") {
			t.Fatalf("%q lost a batch or a gate: %q", text, spell(batches))
		}
		if again, err := parseBatches(spell(batches)); err != nil || !cmp.Equal(batches, again) {
			t.Fatalf("%q gives %+v, but its own spelling gives %+v and %v", text, batches, again, err)
		}
	})
}
