package cli

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// planFlags holds the flags that say how a change is rolled out. Each replaces its field in the file.
type planFlags struct {
	of releaseKind

	file, name, batches, maxSurge, maxUnavailable, onFailure, key string

	deadline                       time.Duration
	prewarm, supersede, imagesOnly bool
	keepWarm                       int32
	labels                         []string
	traffic                        trafficFlags
}

func (p *planFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&p.file, "file", "f", "", fileUsage)
	flags.StringVar(&p.name, "name", "", "the "+p.of.noun+"'s name, which makes the command safe to repeat")
	flags.StringVar(&p.key, "idempotency-key", "",
		"any `text`, such as a build's id, that makes the command safe to repeat")
	flags.StringVar(&p.batches, "batches", "", p.of.batchesUsage)
	flags.StringVar(&p.onFailure, "on-failure", "", "Pause or Rollback (default Pause)")
	flags.DurationVar(&p.deadline, "progress-deadline", 0, "how long a batch may go without progress (default 10m)")
	flags.StringArrayVar(&p.labels, "label", nil,
		"`KEY=VALUE` for the record, such as a commit or a ticket; repeatable")
	if p.of.collection != rollouts {
		return // A group has its budgets in its members, and none of the rest.
	}
	flags.StringVar(&p.maxSurge, "max-surge", "",
		"how many pods may exist above the target's size; a count or a percentage")
	flags.StringVar(&p.maxUnavailable, "max-unavailable", "", "how far ready pods may fall below it")
	flags.BoolVar(&p.prewarm, "prewarm", false, "start the next batch's pods as standby pods while a batch waits")
	flags.Int32Var(&p.keepWarm, "keep-warm", 0, "how many standby pods of the previous template wait for an abort")
	flags.BoolVar(&p.supersede, "supersede", false, "take the workload over from its live rollout, which then ends")
	p.traffic.addFlags(cmd)
}

// addImagesOnlyFlag is for a command that can go back to an earlier template.
func (p *planFlags) addImagesOnlyFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.imagesOnly, "images-only", false, "take only the images of the earlier template")
}

// body returns the fields of the file, if there is one, with the flags that were given laid over them.
func (p *planFlags) body(s *session, cmd *cobra.Command) (document, error) {
	body, name, err := s.readFile(cmd, p.file, p.of.kind)
	if err != nil {
		return nil, err
	}
	if name != "" {
		body["name"] = name
	}
	override := func(flag, field string, value any) {
		if cmd.Flags().Changed(flag) {
			body[field] = value
		}
	}
	override("name", "name", p.name)
	override("max-surge", "maxSurge", p.maxSurge)
	override("max-unavailable", "maxUnavailable", p.maxUnavailable)
	override("on-failure", "onFailure", p.onFailure)
	override("progress-deadline", "progressDeadlineSeconds", p.deadline.Seconds())
	override("prewarm", "prewarm", p.prewarm)
	override("keep-warm", "keepWarm", p.keepWarm)
	override("supersede", "supersede", p.supersede)
	override("images-only", "imagesOnly", p.imagesOnly)
	p.traffic.addTo(cmd, body)
	if err := setPairs(body, "labels", p.labels, labelAdvice); err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("batches") {
		body["batches"], err = p.of.parseBatches(p.batches)
	}
	return body, err
}

// request returns the request that makes a rollout.
func (p *planFlags) request(path string, body document) request {
	return request{method: http.MethodPost, path: path, body: body, header: http.Header{"Idempotency-Key": {p.key}}}
}

// These are formats for setPairs.
const (
	imageAdvice = "--image %q: give each container once, as CONTAINER=IMAGE, such as app=shop/web:v2"
	labelAdvice = "--label %q: give each key once, as KEY=VALUE, such as ticket=OPS-12"
)

// setPairs lays each KEY=VALUE over a map in the file. A pair that is malformed or repeated is refused with the advice.
func setPairs(body document, field string, pairs []string, advice string) error {
	if len(pairs) == 0 {
		return nil
	}
	values, inFile := body[field].(map[string]any)
	if !inFile {
		values = map[string]any{}
	}
	given := map[string]bool{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || given[key] {
			return fmt.Errorf(advice, pair)
		}
		given[key] = true
		values[key] = value
	}
	body[field] = values
	return nil
}
