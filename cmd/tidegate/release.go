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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/target"
)

type releaseOptions struct {
	kubeconfig           string
	keepNew, dryRun, yes bool
}

func releaseCommand() *cobra.Command {
	var o releaseOptions
	cmd := &cobra.Command{
		Use:   "release NAMESPACE/KIND/NAME",
		Short: "Hand a held workload back, with no server running",
		Args:  cobra.ExactArgs(1),
		Long: "Hand a held workload back, with no server running. It is for emergencies: while a server runs, abort the rollout.\n\n" +
			"It restores the previous template and the borrowed fields, and lifts the guard. It first says what will then roll,\n" +
			"and on a terminal asks before it goes on.",
		Example: "  tidegate release shop/Deployment/web",
		RunE: func(cmd *cobra.Command, args []string) error {
			namespace, workload, err := parseWorkload(args[0])
			if err != nil {
				return err
			}
			_, kube, err := connect(o.kubeconfig, nil)
			if err != nil {
				return err
			}
			if err := o.releaseAll(cmd.Context(), kube, namespace, workload, cmd.OutOrStdout()); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", kubeconfigUsage)
	flags.BoolVar(
		&o.keepNew,
		"keep-new",
		false,
		"keep the new template, so that every pod moves to it with no more gates",
	)
	flags.BoolVar(&o.dryRun, "dry-run", false, "only say what would roll")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	return cmd
}

func parseWorkload(text string) (namespace string, _ v1alpha1.Target, _ error) {
	if parts := strings.Split(text, "/"); len(parts) == 3 && !slices.Contains(parts, "") {
		for _, kind := range []v1alpha1.TargetKind{v1alpha1.KindDeployment, v1alpha1.KindStatefulSet, v1alpha1.KindSidecarSet, v1alpha1.KindPlacement} {
			if strings.EqualFold(strings.TrimSuffix(parts[1], "s"), string(kind)) {
				return parts[0], v1alpha1.Target{Kind: kind, Name: parts[2]}, nil
			}
		}
	}
	return "", v1alpha1.Target{}, fmt.Errorf(
		"%q is not NAMESPACE/KIND/NAME, with the kind Deployment, StatefulSet, SidecarSet or Placement",
		text,
	)
}

// release plans again if the workload changes under it, and says so only if the plan then differs.
func (o releaseOptions) release(
	ctx context.Context,
	kube client.Client,
	namespace string,
	workload v1alpha1.Target,
	out io.Writer,
) error {
	var said string
	for {
		plan, err := target.PlanRelease(ctx, kube, namespace, workload, o.keepNew)
		if errors.Is(err, target.ErrNotHeld) {
			_, err = fmt.Fprintf(out, "No rollout holds %s, so there is nothing to release.\n", workload)
			return err
		} else if err != nil {
			return err
		}
		if text := describeRelease(workload, plan); text != said {
			said = text
			if _, err := io.WriteString(out, text); err != nil || o.dryRun {
				return err
			}
			if !o.yes && !confirmed(out) {
				return errors.New("nothing was changed")
			}
		}
		if err = plan.Write(ctx, kube); err == nil {
			_, err = fmt.Fprintf(out, "Released %s.\n", workload)
		}
		if !errors.Is(err, target.ErrStale) {
			return err
		}
	}
}

func describeRelease(workload v1alpha1.Target, plan *target.Release) string {
	var images []string
	for _, container := range slices.Sorted(maps.Keys(plan.Images)) {
		images = append(images, container+"="+plan.Images[container])
	}
	then := "Kubernetes replaces %d of its %d pods by the workload's own strategy.\n"
	if workload.Kind == v1alpha1.KindSidecarSet {
		then = "a server upgrades %d of its %d pods in place, once one runs.\n"
	}
	if workload.Kind == v1alpha1.KindPlacement {
		then = "a server changes %d of its %d clusters by its own strategy, once one runs.\n"
	}
	text := fmt.Sprintf("%s is held by rollout %s. Once released, its template has %s,\nand "+then,
		workload, plan.Rollout, strings.Join(images, ", "), plan.Replaced, plan.Pods)
	if workload.Kind == v1alpha1.KindStatefulSet {
		text += "Kubernetes may wait for ever for a pod that is not ready; delete such a pod.\n"
	}
	return text
}

func confirmed(out io.Writer) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return true
	}
	_, _ = io.WriteString(out, "Release it? [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
