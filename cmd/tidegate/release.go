package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

var (
	errHeldByAnother = errors.New("another rollout holds the target")
	errDeclined      = errors.New("nothing was changed")
)

// releaser is one run of `tidegate release`.
type releaser struct {
	kubeconfig           string
	keepNew, dryRun, yes bool

	namespace string
	target    v1alpha1.Target
	// onlyFrom, unless it is empty, is the one rollout whose hold may be lifted.
	onlyFrom string
	kube     client.Client
	out      io.Writer
}

func releaseCommand() *cobra.Command {
	var r releaser
	cmd := &cobra.Command{
		Use:   "release NAMESPACE/KIND/NAME",
		Short: "Hand a held workload back, with no server running",
		Long: "Hand a held workload back, with no server running. " +
			"It is for emergencies: while a server runs, abort the rollout.\n\n" +
			"It restores the previous template and the borrowed fields, and lifts the guard. " +
			"It first says what will then roll,\nand on a terminal asks before it goes on. " +
			"The kind RolloutGroup stands for all that a group holds.",
		Example: "  tidegate release shop/Deployment/web\n  tidegate release shop/RolloutGroup/checkout-v2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			r.namespace, r.target, err = parseTarget(args[0])
			if err != nil {
				return err
			}
			_, r.kube, err = connect(r.kubeconfig, nil)
			if err != nil {
				return err
			}
			r.out = cmd.OutOrStdout()
			run := r.run
			if r.target.Kind == v1alpha1.KindRolloutGroup {
				run = r.runGroup
			}
			if err := run(cmd.Context()); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.kubeconfig, "kubeconfig", "", kubeconfigUsage)
	flags.BoolVar(&r.keepNew, "keep-new", false,
		"keep the new template, so that every pod moves to it with no more gates")
	flags.BoolVar(&r.dryRun, "dry-run", false, "only say what would roll")
	flags.BoolVarP(&r.yes, "yes", "y", false, "do not ask")
	return cmd
}

func parseTarget(text string) (namespace string, _ v1alpha1.Target, _ error) {
	parts := strings.Split(text, "/")
	if len(parts) == 3 && !slices.Contains(parts, "") {
		if slices.Contains([]string{"rolloutgroup", "rolloutgroups", "group"}, strings.ToLower(parts[1])) {
			return parts[0], group.Target(parts[2]), nil
		}
		if k, known := kind.Parse(parts[1]); known {
			return parts[0], v1alpha1.Target{Kind: v1alpha1.TargetKind(k.Name), Name: parts[2]}, nil
		}
	}
	const format = "%q is not NAMESPACE/KIND/NAME, with the kind RolloutGroup, %s"
	return "", v1alpha1.Target{}, fmt.Errorf(format, text, kind.Either(nil))
}

func (r *releaser) key() client.ObjectKey {
	return client.ObjectKey{Namespace: r.namespace, Name: r.target.Name}
}

// run hands the target back, and puts the pods that it has drained back in service. No server may ever come to do the
// latter, so that is done also for a target that is not held, and for one that is gone.
func (r *releaser) run(ctx context.Context) error {
	d, err := drivers.Of(r.target.Kind)
	if err != nil {
		return err
	}
	releaseErr := r.handBack(ctx, d)
	if errors.Is(releaseErr, errHeldByAnother) {
		return r.say("Another rollout holds %s, so it is left alone.\n", r.target)
	}
	opener, hasGates := d.(driver.GateOpener)
	if !hasGates || (releaseErr != nil && !isGone(releaseErr)) {
		return releaseErr
	}
	drained, err := opener.OpenGates(ctx, r.kube, r.key(), true)
	if err != nil || drained == 0 {
		return errors.Join(releaseErr, err)
	}
	return r.openGates(ctx, opener, drained)
}

// isGone is also true where the whole kind has been removed.
func isGone(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// handBack plans again if the target changes under it. It asks again only if the plan then reads differently.
func (r *releaser) handBack(ctx context.Context, d driver.Driver) error {
	var agreed string
	for {
		release, err := d.GatherRelease(ctx, r.kube, r.key(), r.keepNew)
		if errors.Is(err, driver.ErrNotHeld) || apierrors.IsNotFound(err) {
			return r.releaseUnheld(ctx, err)
		}
		if err != nil {
			return err
		}
		if r.onlyFrom != "" && release.Rollout != r.onlyFrom {
			return errHeldByAnother
		}
		if description := r.describe(release); description != agreed {
			if err := r.say("%s", description); err != nil || r.dryRun {
				return err
			}
			if !r.confirmed() {
				return errDeclined
			}
			agreed = description
		}
		if release.Traffic != nil {
			err = r.applyWithTraffic(ctx, release)
		} else {
			err = release.Apply(ctx, r.kube)
		}
		if err == nil {
			return r.say("Released %s.\n", r.target)
		}
		if !errors.Is(err, write.ErrStale) {
			return err
		}
	}
}

// releaseUnheld is for a target that no rollout holds, or that is gone, as the error says.
func (r *releaser) releaseUnheld(ctx context.Context, why error) error {
	found, err := r.returnLeftoverTraffic(ctx)
	switch {
	case found || err != nil:
		return err
	case errors.Is(why, driver.ErrNotHeld):
		return r.say("No rollout holds %s, so there is nothing to release.\n", r.target)
	}
	return why
}

func (r *releaser) describe(release *driver.Release) string {
	var images []string
	for _, container := range slices.Sorted(maps.Keys(release.Images)) {
		images = append(images, container+"="+release.Images[container])
	}
	description := fmt.Sprintf("%s is held by rollout %s. Once released, its template has %s,\nand %s\n",
		r.target, release.Rollout, strings.Join(images, ", "), release.Consequence)
	if names := release.Traffic; names != nil {
		description += fmt.Sprintf("%s gets its own rules back.\n", names.RouteName())
	}
	return description
}

func (r *releaser) openGates(ctx context.Context, opener driver.GateOpener, drained int) error {
	err := r.say("The readiness gate of %s keeps pods out of service: %d. "+
		"Once released, they serve even if a sidecar is still being replaced.\n", r.target, drained)
	if err != nil || r.dryRun {
		return err
	}
	if !r.confirmed() {
		return errors.New("the gate stays closed")
	}
	opened, err := opener.OpenGates(ctx, r.kube, r.key(), false)
	if err != nil {
		return err
	}
	return r.say("Pods whose gate was opened: %d.\n", opened)
}

func (r *releaser) say(format string, args ...any) error {
	_, err := fmt.Fprintf(r.out, format, args...)
	return err
}

func (r *releaser) asks() bool { return !r.yes && term.IsTerminal(int(os.Stdin.Fd())) }

// confirmed asks, if there is a terminal to ask on.
func (r *releaser) confirmed() bool {
	if !r.asks() {
		return true
	}
	_ = r.say("Release it? [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
