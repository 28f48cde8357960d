package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/store"
)

var targetKinds = map[string]store.TargetKind{
	"deployment":  store.KindDeployment,
	"deploy":      store.KindDeployment,
	"statefulset": store.KindStatefulSet,
	"sts":         store.KindStatefulSet,
	"sidecarset":  store.KindSidecarSet,
	"placement":   store.KindPlacement,
}

// plan is the flags that say how a change is rolled out. Each replaces its field in the file.
type plan struct {
	file, name, batches, maxSurge, maxUnavailable, onFailure, key string

	deadline time.Duration
	prewarm  bool
	keepWarm int32
}

func (p *plan) addFlags(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVarP(&p.file, "file", "f", "", fileUsage)
	flags.StringVar(&p.name, "name", "", "the rollout's name, which makes the command safe to repeat")
	flags.StringVar(
		&p.key,
		"idempotency-key",
		"",
		"any `text`, such as a build's id, that makes the command safe to repeat",
	)
	flags.StringVar(&p.batches, "batches", "", batchesUsage)
	flags.StringVar(
		&p.maxSurge,
		"max-surge",
		"",
		"how many pods may exist above the target's size; a count or a percentage",
	)
	flags.StringVar(&p.maxUnavailable, "max-unavailable", "", "how far ready pods may fall below it")
	flags.StringVar(&p.onFailure, "on-failure", "", "Pause or Rollback (default Pause)")
	flags.DurationVar(&p.deadline, "progress-deadline", 0, "how long a batch may go without progress (default 10m)")
	flags.BoolVar(&p.prewarm, "prewarm", false, "start the next batch's pods as standby pods while a batch waits")
	flags.Int32Var(&p.keepWarm, "keep-warm", 0, "how many standby pods of the previous template wait for an abort")
	return cmd
}

func (p *plan) request(s *session, cmd *cobra.Command) (r request, body document, err error) {
	body, name, err := s.readFile(cmd, p.file, "Rollout")
	if err != nil {
		return r, nil, err
	}
	if name != "" {
		body["name"] = name
	}
	for flag, field := range map[string]struct {
		name  string
		value any
	}{
		"name": {"name", p.name}, "max-surge": {"maxSurge", p.maxSurge}, "max-unavailable": {"maxUnavailable", p.maxUnavailable},
		"on-failure": {"onFailure", p.onFailure}, "progress-deadline": {"progressDeadlineSeconds", p.deadline.Seconds()},
		"prewarm": {"prewarm", p.prewarm}, "keep-warm": {"keepWarm", p.keepWarm},
	} {
		if cmd.Flags().Changed(flag) {
			body[field.name] = field.value
		}
	}
	if cmd.Flags().Changed("batches") {
		body["batches"], err = parseBatches(p.batches)
	}
	return request{method: http.MethodPost, body: body, header: http.Header{"Idempotency-Key": {p.key}}}, body, err
}

func (s *session) startCommand() *cobra.Command {
	var p plan
	var images []string
	watch := &watch{session: s}
	cmd := watch.addFlags(p.addFlags(&cobra.Command{
		Use:     "start [KIND/NAME]",
		Short:   "Start a rollout",
		Args:    arguments(0, 1),
		Example: "  tidegate rollout start deployment/web -n shop --image app=shop/web:v2 --batches 1:pause,50%,100% --watch\n  tidegate rollout start -f rollout.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			r, body, err := p.request(s, cmd)
			if err == nil {
				err = setChange(body, args, images)
			}
			if err == nil {
				_, err = s.path(rollouts, "new")
			}
			if err != nil {
				return err
			}
			r.path = s.listPath(rollouts)
			view, err := write[*store.Rollout](cmd.Context(), s, r)
			if err == nil && view.Phase == store.PhaseSucceeded {
				err = s.stillRuns(cmd, view)
			}
			return watch.show(cmd, view, err)
		},
	}))
	cmd.Flags().StringArrayVar(&images, "image", nil,
		"`CONTAINER=IMAGE`, or for a placement also WORKLOAD/CONTAINER=IMAGE; repeatable")
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "show the result, but store nothing")
	return cmd
}

// targetImages is the part of any target's view that says what it runs.
type targetImages struct {
	Containers     []store.Container
	WorkloadImages []store.WorkloadImage
}

// byEveryKey lists each container under every key that a rollout's images may have for it.
func (t targetImages) byEveryKey() []store.Container {
	all := slices.Clone(t.Containers)
	for _, entry := range t.WorkloadImages {
		for _, key := range placement.ImageKeys(entry.Kind + "/" + entry.Workload + "/" + entry.Container) {
			all = append(all, store.Container{Name: key, Image: entry.Image})
		}
	}
	return all
}

// stillRuns keeps a job that is run again from reporting the success of a rollout that has since been replaced.
func (s *session) stillRuns(cmd *cobra.Command, earlier *store.Rollout) error {
	path := s.listPath("workloads") + "/" + earlier.Target.Name + "?kind=" + string(earlier.Target.Kind)
	if collection := map[store.TargetKind]string{store.KindSidecarSet: sidecarSets, store.KindPlacement: placements}[earlier.Target.Kind]; collection != "" {
		path = s.listPath(collection) + "/" + earlier.Target.Name
	}
	target, err := get[targetImages](cmd.Context(), s, path)
	for _, container := range target.byEveryKey() {
		if image, changed := earlier.Images[container.Name]; changed && image != container.Image {
			return fmt.Errorf(
				"rollout %s has run before, and %s has had %s since; give this one another name or key",
				earlier.Name,
				targetOf(earlier),
				container.Image,
			)
		}
	}
	cmd.PrintErrln("This request was made before, so nothing new starts.")
	return err
}

func setChange(body document, args, images []string) error {
	if len(args) > 0 {
		kind, name, _ := strings.Cut(args[0], "/")
		target := store.Target{Kind: targetKinds[strings.TrimSuffix(strings.ToLower(kind), "s")], Name: name}
		if target.Kind = cmp.Or(target.Kind, targetKinds[kind]); target.Kind == "" || name == "" {
			return fmt.Errorf("%q is not deployment/NAME, statefulset/NAME, sidecarset/NAME or placement/NAME", args[0])
		}
		body["target"] = target
	} else if len(body) == 0 {
		return errors.New("name the target, such as deployment/web, or give a file with -f")
	}
	merged, given := map[string]any{}, map[string]bool{}
	if inFile, ok := body["images"].(map[string]any); ok {
		merged = inFile
	}
	for _, pair := range images {
		container, image, ok := strings.Cut(pair, "=")
		if !ok || given[container] {
			return fmt.Errorf("--image %q: give each container once, as CONTAINER=IMAGE, such as app=shop/web:v2", pair)
		}
		merged[container], given[container], body["images"] = image, true, merged
	}
	return nil
}

func (s *session) undoCommand() *cobra.Command {
	var p plan
	return p.addFlags(
		s.writing(
			s.onRollout(
				"undo",
				"Start a rollout back to the template that a finished one replaced",
				func(cmd *cobra.Command, path string) (*store.Rollout, error) {
					r, _, err := p.request(s, cmd)
					if err != nil {
						return nil, err
					}
					r.path = path + "/undo"
					return write[*store.Rollout](cmd.Context(), s, r)
				},
			),
		),
	)
}
