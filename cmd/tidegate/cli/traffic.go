package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// trafficFlags holds the flags that name a route. Each replaces its field in the file's traffic.
type trafficFlags struct {
	httpRoute, grpcRoute, service string

	drain time.Duration
	none  bool
}

func (t *trafficFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.httpRoute, "http-route", "", "the `name` of the HTTPRoute whose requests the batches shift")
	flags.StringVar(&t.grpcRoute, "grpc-route", "", "the `name` of a GRPCRoute, in the place of --http-route")
	flags.StringVar(&t.service, "service", "", "the `name` of the route's backend that selects the target's pods")
	flags.DurationVar(&t.drain, "drain", 0, "the wait after the gateway has confirmed a change (default 10s)")
	cmd.MarkFlagsMutuallyExclusive("http-route", "grpc-route")
}

// addNoneFlag is for an undo, and must follow addFlags.
func (t *trafficFlags) addNoneFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&t.none, "no-traffic", false, "do without the undone rollout's route")
	for _, other := range []string{"http-route", "grpc-route", "service", "drain"} {
		cmd.MarkFlagsMutuallyExclusive("no-traffic", other)
	}
}

// addTo lays the flags that were given over a request's body.
func (t *trafficFlags) addTo(cmd *cobra.Command, body document) {
	traffic, inFile := body["traffic"].(map[string]any)
	if !inFile {
		traffic = map[string]any{}
	}
	override := func(flag, field string, value any, replaced string) {
		if cmd.Flags().Changed(flag) {
			delete(traffic, replaced)
			traffic[field] = value
			body["traffic"] = traffic
		}
	}
	override("http-route", "httpRoute", t.httpRoute, "grpcRoute")
	override("grpc-route", "grpcRoute", t.grpcRoute, "httpRoute")
	override("service", "service", t.service, "")
	override("drain", "drainSeconds", t.drain.Seconds(), "")
	if t.none {
		body["traffic"] = document{}
	}
}

// setWeight reads what follows weight= in a batch. Whether it is in range is for the server to say.
func setWeight(batch *service.BatchInput, text string) error {
	weight, err := store.ParseIntOrPercent(text)
	switch {
	case err != nil:
		return fmt.Errorf("the weight %.40q is not a whole percentage, such as 5%%", text)
	case batch.Weight != nil:
		return errors.New("it has two weights")
	}
	batch.Weight = &weight.Value
	return nil
}

// addHeader reads what follows header= in a batch. All of a batch's headers make one match.
func addHeader(batch *service.BatchInput, text string) error {
	name, value, isPair := strings.Cut(text, "=")
	if !isPair {
		return fmt.Errorf("the header %.40q has no value; write it as in header=x-canary=1", text)
	}
	if batch.Match == nil {
		batch.Match = make([]store.RequestMatch, 1)
	}
	batch.Match[0].Headers = append(batch.Match[0].Headers, store.HeaderMatch{Name: name, Value: value})
	return nil
}

// canSpell reports whether --batches can say the same as a batch's match.
func canSpell(matches []store.RequestMatch) bool {
	needsFile := func(h store.HeaderMatch) bool {
		return h.Type != "" || strings.ContainsAny(h.Value, ":,") || strings.TrimSpace(h.Value) != h.Value
	}
	return len(matches) == 0 || (len(matches) == 1 && !slices.ContainsFunc(matches[0].Headers, needsFile))
}

// keepMatches gives the started batches back those of their matches that --batches cannot spell.
func keepMatches(batches []service.BatchInput, stored []store.Batch) error {
	for i, old := range stored {
		switch {
		case canSpell(old.Match):
		case old.State == store.BatchPending:
			return fmt.Errorf("batch %d has a match that --batches cannot spell; send the new list with -f", i)
		case i < len(batches) && batches[i].Match == nil:
			batches[i].Match = old.Match
		}
	}
	return nil
}

// formatRequests returns what parseBatch reads a weight and a match from, to follow the result of formatBatch. Of a
// match that cannot be spelt it gives only the headers' names.
func formatRequests(weight *int32, matches []store.RequestMatch) string {
	var names []string
	var pairs string
	for _, match := range matches {
		for _, header := range match.Headers {
			names = append(names, header.Name)
			pairs += ":header=" + header.Name + "=" + header.Value
		}
	}
	if !canSpell(matches) {
		return formatWeight(weight) + formatHeaderNames(slices.Compact(names))
	}
	return formatWeight(weight) + pairs
}

func formatWeight(weight *int32) string {
	if weight == nil {
		return ""
	}
	return ":weight=" + strconv.Itoa(int(*weight)) + "%"
}

func formatHeaderNames(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return ":match(" + strings.Join(names, "+") + ")"
}

// routeText describes traffic, as in "HTTPRoute web, Service web, drain 10s".
func routeText(t *store.Traffic) string {
	route := (*v1alpha1.Traffic)(t).RouteName()
	return fmt.Sprintf("%s, Service %s, drain %ds", route, t.Service, t.DrainSeconds)
}

// weightText says which requests go to the new revision. It is empty for a rollout without traffic.
func weightText(r *store.Rollout) string {
	switch {
	case r.Weight == nil:
		return ""
	case r.Matching:
		return fmt.Sprintf("weight %d%% and a match", *r.Weight)
	}
	return fmt.Sprintf("weight %d%%", *r.Weight)
}
