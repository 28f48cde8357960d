package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const batchesUsage = "cumulative `steps`, each a count or a percentage with :pause or a bake such as :60s, " +
	"as in 1:pause,50%:2m,100%"

// parseBatches reads "1:pause,50%:2m,100%". Whether the sizes make a plan is for the server to say.
func parseBatches(text string) (batches []service.BatchInput, err error) {
	for i, step := range strings.Split(text, ",") {
		batch, err := parseBatch(strings.Split(step, ":"))
		if err != nil {
			return nil, fmt.Errorf("--batches: batch %d: %w", i, err)
		}
		batches = append(batches, batch)
	}
	return batches, nil
}

func parseBatch(words []string) (batch service.BatchInput, err error) {
	batch.Replicas, err = store.ParseIntOrPercent(words[0])
	if err != nil {
		return batch, err
	}
	for _, word := range words[1:] {
		word = strings.TrimSpace(word)
		bake, err := time.ParseDuration(word)
		switch {
		case word == "pause":
			batch.Pause = true
		case err != nil || bake <= 0 || bake%time.Second != 0 || bake.Seconds() > math.MaxInt32:
			return batch, fmt.Errorf("%.40q is neither pause nor a bake in whole seconds, such as 60s or 5m", word)
		case batch.BakeSeconds > 0:
			return batch, errors.New("it has two bakes")
		default:
			batch.BakeSeconds = int32(bake.Seconds())
		}
	}
	return batch, nil
}

// formatBatch is the reverse of parseBatch.
func formatBatch(replicas store.IntOrPercent, bakeSeconds int32, pause bool) string {
	text := replicas.String()
	if bakeSeconds > 0 {
		text += fmt.Sprintf(":%ds", bakeSeconds)
	}
	if pause {
		text += ":pause"
	}
	return text
}

// keepChecks gives the started batches their checks back, because --batches cannot spell one.
func keepChecks(batches []service.BatchInput, stored []store.Batch) error {
	for i, old := range stored {
		if old.State == store.BatchPending && len(old.Checks) > 0 {
			return fmt.Errorf("batch %d has checks, which --batches would drop; send the new list with -f", i)
		}
		if i >= len(batches) {
			continue
		}
		for _, check := range old.Checks {
			batches[i].Checks = append(batches[i].Checks, service.CheckInput{
				Name:             check.Name,
				HTTP:             check.HTTP,
				Prometheus:       check.Prometheus,
				IntervalSeconds:  check.IntervalSeconds,
				TimeoutSeconds:   check.TimeoutSeconds,
				FailureThreshold: check.FailureThreshold,
			})
		}
	}
	return nil
}
