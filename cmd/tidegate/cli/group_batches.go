package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const groupBatchesUsage = "cumulative `steps`, each MEMBER=AMOUNT joined by +, with :pause or a bake such as :60s, " +
	"as in api=1:pause,api=100%+worker=50%:2m"

// parseGroupBatches reads "api=1:pause,api=100%+worker=50%:2m".
func parseGroupBatches(text string) ([]service.GroupBatchInput, error) {
	return parseSteps(text, parseGroupBatch)
}

func parseGroupBatch(words []string) (batch service.GroupBatchInput, err error) {
	batch.Members = map[string]store.IntOrPercent{}
	for share := range strings.SplitSeq(words[0], "+") {
		name, amount, isPair := strings.Cut(share, "=")
		name = strings.TrimSpace(name)
		if _, repeated := batch.Members[name]; repeated || !isPair {
			return batch, fmt.Errorf("%.60q: give each member once, as MEMBER=AMOUNT, such as api=50%%", share)
		}
		batch.Members[name], err = store.ParseIntOrPercent(amount)
		if err != nil {
			return batch, err
		}
	}
	batch.BakeSeconds, batch.Pause, err = parseGates(words[1:])
	return batch, err
}

// formatGroupBatch is the reverse of parseGroupBatch.
func formatGroupBatch(members map[string]store.IntOrPercent, bakeSeconds int32, pause bool) string {
	var shares []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		shares = append(shares, name+"="+members[name].String())
	}
	return strings.Join(shares, "+") + formatGates(bakeSeconds, pause)
}

// resizedGroupBatches reads --batches, and gives the started batches back what that cannot spell.
func resizedGroupBatches(steps string, stored []store.GroupBatch) ([]service.GroupBatchInput, error) {
	batches, err := parseGroupBatches(steps)
	if err != nil {
		return nil, err
	}
	for i, old := range stored {
		if old.State == store.BatchPending && len(old.Checks)+len(old.NodeSelector) > 0 {
			const format = "batch %d has checks or a nodeSelector, which --batches would drop; send the list with -f"
			return nil, fmt.Errorf(format, i)
		}
		if i < len(batches) {
			batches[i].Checks = checkInputs(old.Checks)
			batches[i].NodeSelector = old.NodeSelector
		}
	}
	return batches, nil
}
