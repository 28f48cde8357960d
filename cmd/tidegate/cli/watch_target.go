package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

// errNotCreated means that a target is held for a rollout that the controller has yet to create.
var errNotCreated = errors.New("the rollout is not stored yet")

func (s *session) watchCommand() *cobra.Command {
	watch := &watch{session: s}
	cmd := watch.byNameCommand(ofRollouts, "watch NAME|KIND/NAME", "Follow a rollout, or a target's live one")
	cmd.Example = "  helm upgrade shop ./chart && tidegate rollout watch deployment/web -n shop --until gate"
	byName := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if strings.Contains(args[0], "/") {
			return watch.showTarget(cmd, args[0])
		}
		return byName(cmd, args)
	}
	return cmd
}

// byNameCommand returns a command that follows the rollout or the group that its argument names.
func (w *watch) byNameCommand(of releaseKind, use, short string) *cobra.Command {
	cmd := w.objectCommand(of.collection, use, short, func(cmd *cobra.Command, path string, _ []string) error {
		view, err := get[*release](cmd.Context(), w.session, path)
		if err != nil {
			return err
		}
		w.enabled = true
		return w.show(cmd, view)
	})
	w.addLimitFlags(cmd)
	return cmd
}

// showTarget follows the live rollout of KIND/NAME. Without one, it reports the rollout that left a rejected template:
// a pipeline that comes after a quick rollback must still fail.
func (w *watch) showTarget(cmd *cobra.Command, text string) error {
	target, err := parseTarget(text)
	if err != nil {
		return err
	}
	if w.namespace == "" {
		return errNoNamespace
	}
	ctx, cancel := w.withTimeout(cmd.Context(), ofRollouts)
	defer cancel()
	view, err := w.rolloutOf(ctx, target)
	if errors.Is(err, errNotCreated) {
		view, err = w.awaitRolloutOf(ctx, cmd, target)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if view == nil {
		cmd.PrintErrln(Plain(text), "has no live rollout, so there is nothing to wait for.")
		return nil
	}
	return w.followToEnd(ctx, cmd, &release{Rollout: *view})
}

// rolloutOf returns the rollout that stands for a target now, or nil.
func (s *session) rolloutOf(ctx context.Context, target store.Target) (*store.Rollout, error) {
	// These are read before the target, so that one that takes it meanwhile is found in either.
	pending, err := list[*store.Rollout](ctx, s, s.listPath(rollouts), map[string]string{"phase": "Pending"})
	if err != nil {
		return nil, err
	}
	// A template change is named by its target from the start, and one that is not has been superseded.
	pending = slices.DeleteFunc(pending, func(r *store.Rollout) bool {
		return r.Target != target || r.Source == store.SourceTemplateChange
	})
	if len(pending) > 0 {
		return slices.MaxFunc(pending, func(a, b *store.Rollout) int { return a.CreatedAt.Compare(b.CreatedAt) }), nil
	}
	held, err := get[struct{ Rollout, RejectedBy string }](ctx, s, s.targetPath(target))
	name := cmp.Or(held.Rollout, held.RejectedBy)
	if name == "" || err != nil {
		return nil, err
	}
	view, err := get[*store.Rollout](ctx, s, s.listPath(rollouts)+"/"+name)
	switch {
	case !isNotFound(err):
		return view, err
	case held.Rollout != "":
		return nil, errNotCreated
	}
	return nil, &ExitError{exitRolledBack, fmt.Sprintf("the template was rolled back by rollout %s", name)}
}

// awaitRolloutOf asks about the target again whenever the namespace's stream says anything. It does not wait for one
// name, because a newer template may replace the hold before the rollout is created.
func (w *watch) awaitRolloutOf(
	ctx context.Context, cmd *cobra.Command, target store.Target,
) (view *store.Rollout, outcome error) {
	cmd.PrintErrln("Waiting for the controller to create the rollout.")
	err := w.reconnecting(ctx, cmd, func(ctx context.Context) error {
		var synced bool
		return w.readEvents(ctx, "kind=Rollout", func(event, _ string) error {
			synced = synced || event == "Synced"
			if !synced {
				return nil
			}
			view, outcome = w.rolloutOf(ctx, target)
			_, isExit := errors.AsType[*ExitError](outcome)
			switch {
			case errors.Is(outcome, errNotCreated):
				return nil
			case outcome == nil || isExit:
				return errEnded
			}
			return outcome
		})
	})
	return view, cmp.Or(err, outcome)
}
