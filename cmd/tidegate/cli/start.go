package cli

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/store"
)

func (s *session) startCommand() *cobra.Command {
	plan := planFlags{of: ofRollouts}
	var images []string
	var revision int64
	cmd := s.createCommand(&plan, func(cmd *cobra.Command, body document, args []string) error {
		if err := setTarget(body, args); err != nil {
			return err
		}
		if cmd.Flags().Changed("to-revision") {
			body["toRevision"] = revision
		}
		return setPairs(body, "images", images, imageAdvice)
	})
	cmd.Use = "start [KIND/NAME]"
	cmd.Short = "Start a rollout"
	cmd.Example = "  tidegate rollout start deployment/web -n shop --image app=shop/web:v2 " +
		"--batches 1:pause,50%,100% --watch\n" +
		"  tidegate rollout start deployment/web -n shop --to-revision 3 --images-only --supersede\n" +
		"  tidegate rollout start -f rollout.yaml"
	cmd.Flags().StringArrayVar(&images, "image", nil,
		"`CONTAINER=IMAGE`, or for a placement also WORKLOAD/CONTAINER=IMAGE; repeatable")
	cmd.Flags().Int64Var(&revision, "to-revision", 0, "the `number` of one of the workload's revisions to move to")
	plan.addImagesOnlyFlag(cmd)
	return cmd
}

func (s *session) restartCommand() *cobra.Command {
	cmd := s.createCommand(&planFlags{of: ofRollouts}, func(_ *cobra.Command, body document, args []string) error {
		err := setTarget(body, args)
		body["restart"] = true
		return err
	})
	cmd.Use = "restart KIND/NAME"
	cmd.Short = "Start a rollout that replaces every pod of a workload, with the same images"
	cmd.Example = "  tidegate rollout restart deployment/web -n shop --supersede --batches 1,100% --watch"
	return cmd
}

// createCommand returns a command that creates a rollout or a group. SetChange adds what is to change to the request,
// given the command's arguments.
func (s *session) createCommand(
	plan *planFlags, setChange func(*cobra.Command, document, []string) error,
) *cobra.Command {
	var why reasonFlags
	watch := &watch{session: s}
	cmd := &cobra.Command{Args: argsBetween(0, 1)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		body, err := plan.body(s, cmd)
		if err != nil {
			return err
		}
		if err := setChange(cmd, body, args); err != nil {
			return err
		}
		view, err := s.create(cmd, plan, why.addTo(cmd, body))
		if err != nil {
			return err
		}
		return watch.show(cmd, view)
	}
	plan.addFlags(cmd)
	why.addFlags(cmd)
	watch.addFlags(cmd)
	cmd.Flags().BoolVar(
		&s.dryRun,
		"dry-run",
		false,
		"show the result and the fields that would change, but store nothing",
	)
	return cmd
}

func (s *session) create(cmd *cobra.Command, plan *planFlags, body document) (*release, error) {
	if s.namespace == "" {
		return nil, errNoNamespace
	}
	view, err := write[*release](cmd.Context(), s, plan.request(s.listPath(plan.of.collection), body))
	if err != nil {
		return nil, err
	}
	// A new rollout cannot have succeeded yet, so this one was made by an earlier run of the same request.
	if view.Phase == store.PhaseSucceeded {
		if err := s.checkNotReplaced(cmd, view); err != nil {
			return nil, err
		}
	}
	return view, nil
}

func setTarget(body document, args []string) error {
	if len(args) == 0 {
		if len(body) == 0 {
			return errors.New("name the target, such as deployment/web, or give a file with -f")
		}
		return nil
	}
	target, err := parseTarget(args[0])
	if err != nil {
		return err
	}
	body["target"] = target
	return nil
}

// parseTarget reads KIND/NAME. A short name may be in the plural too, as in deploys/web.
func parseTarget(text string) (store.Target, error) {
	word, name, _ := strings.Cut(text, "/")
	k, known := kind.Parse(word)
	if !known {
		k, known = kind.Parse(strings.TrimSuffix(strings.ToLower(word), "s"))
	}
	if !known || name == "" {
		return store.Target{}, fmt.Errorf("%q is not %s", text, targetForms())
	}
	return store.Target{Kind: store.TargetKind(k.Name), Name: name}, nil
}

// targetForms lists the forms of a target for a message, as in "deployment/NAME or statefulset/NAME".
func targetForms() string {
	var forms []string
	for _, name := range kind.Names(nil) {
		forms = append(forms, strings.ToLower(name)+"/NAME")
	}
	last := len(forms) - 1
	return strings.Join(forms[:last], ", ") + " or " + forms[last]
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

// checkNotReplaced fails if a target no longer has the images of an earlier rollout or group. A job that is run again
// would otherwise report a success although another version is running.
func (s *session) checkNotReplaced(cmd *cobra.Command, earlier *release) error {
	changes := []store.GroupMember{{Target: earlier.Target, Images: earlier.Images}}
	if earlier.group != nil {
		changes = earlier.group.Members
	}
	for _, change := range changes {
		target, err := get[targetImages](cmd.Context(), s, s.targetPath(change.Target))
		if err != nil {
			return err
		}
		for _, container := range target.byEveryKey() {
			if image, changed := change.Images[container.Name]; changed && image != container.Image {
				return fmt.Errorf("%s %s has run before, and %s has had %s since; give this one another name or key",
					earlier.kind().noun, earlier.Name, targetText(change.Target), container.Image)
			}
		}
	}
	cmd.PrintErrln("This request was made before, so nothing new starts.")
	return nil
}

// targetPath returns the path of a target's view. Workloads share one route, and every other kind has its own.
func (s *session) targetPath(target store.Target) string {
	name := url.PathEscape(target.Name)
	if k, known := kind.Of(target.Kind); known && !k.Workload {
		return s.listPath(k.Resource) + "/" + name
	}
	return s.listPath("workloads") + "/" + name + "?kind=" + string(target.Kind)
}
