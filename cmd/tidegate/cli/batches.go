package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const batchesUsage = "cumulative `steps`, each a count or a percentage with :pause or a bake such as :60s, " +
	"as in 1:pause,50%:2m,100%; a DaemonSet's may add labels of nodes, as in 25%:zone=a:pause; " +
	"with a route, a weight and headers, as in 1:weight=0:header=x-canary=1:pause,20%:weight=5"

// parseBatches reads "1:pause,50%:2m,100%". Whether the sizes make a plan is for the server to say.
func parseBatches(text string) ([]service.BatchInput, error) { return parseSteps(text, parseBatch) }

// parseSteps splits the text of --batches into steps, and gives parse the words of each.
func parseSteps[T any](text string, parse func(words []string) (T, error)) (batches []T, _ error) {
	for i, step := range strings.Split(text, ",") {
		batch, err := parse(strings.Split(step, ":"))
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
	var gates []string
	for _, word := range words[1:] {
		key, value, isLabel := strings.Cut(strings.TrimSpace(word), "=")
		switch {
		case !isLabel:
			gates = append(gates, word)
		case key == "weight":
			err = setWeight(&batch, value)
		case key == "header":
			err = addHeader(&batch, value)
		case labels.Set(batch.NodeSelector).Has(key):
			err = fmt.Errorf("it has the label %.40q twice", key)
		default:
			batch.NodeSelector = labels.Merge(batch.NodeSelector, labels.Set{key: value})
		}
		if err != nil {
			return batch, err
		}
	}
	batch.BakeSeconds, batch.Pause, err = parseGates(gates)
	return batch, err
}

func parseGates(words []string) (bakeSeconds int32, pause bool, _ error) {
	for _, word := range words {
		word = strings.TrimSpace(word)
		bake, err := time.ParseDuration(word)
		switch {
		case word == "pause":
			pause = true
		case err != nil || bake <= 0 || bake%time.Second != 0 || bake.Seconds() > math.MaxInt32:
			return 0, false, fmt.Errorf("%.40q is neither pause nor a bake in whole seconds, such as 60s or 5m", word)
		case bakeSeconds > 0:
			return 0, false, errors.New("it has two bakes")
		default:
			bakeSeconds = int32(bake.Seconds())
		}
	}
	return bakeSeconds, pause, nil
}

// formatBatch is the reverse of parseBatch.
func formatBatch(replicas store.IntOrPercent, bakeSeconds int32, pause bool) string {
	return replicas.String() + formatGates(bakeSeconds, pause)
}

func formatGates(bakeSeconds int32, pause bool) (text string) {
	if bakeSeconds > 0 {
		text += fmt.Sprintf(":%ds", bakeSeconds)
	}
	if pause {
		text += ":pause"
	}
	return text
}

// formatNodeSelector returns what parseBatch reads a nodeSelector from, to follow the result of formatBatch.
func formatNodeSelector(selector map[string]string) (text string) {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		text += ":" + key + "=" + selector[key]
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
		batches[i].Checks = checkInputs(old.Checks)
	}
	return nil
}

func checkInputs(checks []store.Check) (inputs []service.CheckInput) {
	for _, check := range checks {
		inputs = append(inputs, service.CheckInput{
			Name:             check.Name,
			HTTP:             check.HTTP,
			Prometheus:       check.Prometheus,
			IntervalSeconds:  check.IntervalSeconds,
			TimeoutSeconds:   check.TimeoutSeconds,
			FailureThreshold: check.FailureThreshold,
		})
	}
	return inputs
}
