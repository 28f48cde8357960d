package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/store"
)

const (
	exitRolledBack = 2
	exitFailed     = 3
	exitStalled    = 4
	exitTimeout    = 5
)

// watch follows a rollout or a group to its end, or to a gate.
type watch struct {
	*session
	enabled bool
	until   until
	timeout time.Duration

	out  io.Writer
	view *release
	// printed is the last report, and printedRows how many rows of a terminal it took.
	printed     string
	printedRows int
	// heardAt is when the server last sent anything.
	heardAt time.Time
}

// until is the value of --until, or empty.
type until string

const (
	untilGate until = "gate"
	untilEnd  until = "end"
)

func (u *until) String() string { return string(*u) }
func (*until) Type() string     { return "point" }

func (u *until) Set(value string) error {
	if until(value) != untilGate && until(value) != untilEnd {
		return errors.New("use gate or end")
	}
	*u = until(value)
	return nil
}

func (w *watch) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.enabled, "watch", "w", false,
		"follow it to its end; exit with 0 if it succeeds, 2 if it rolls back, 3 if it fails, 4 if a failure pauses it")
	w.addLimitFlags(cmd)
}

// addLimitFlags adds the flags that end a watch early.
func (w *watch) addLimitFlags(cmd *cobra.Command) {
	cmd.Flags().Var(&w.until, "until",
		"watch until gate or end; with gate, also exit with 0 once it waits for approval")
	points := cobra.FixedCompletions([]string{string(untilGate), string(untilEnd)}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("until", points))
	cmd.Flags().DurationVar(&w.timeout, "timeout", 0,
		"watch, but for at most this long, and then exit with 5; the release goes on")
}

// show prints a rollout once, or follows it if the flags ask for that.
func (w *watch) show(cmd *cobra.Command, view *release) error {
	if view.Repeated {
		cmd.PrintErrln("The same request made this " + view.kind().noun + " before, so nothing new was started.")
	}
	if (!w.enabled && w.until == "" && w.timeout == 0) || w.dryRun {
		return printReply(w.session, cmd, view, releaseReport)
	}
	ctx, cancel := w.withTimeout(cmd.Context(), view.kind())
	defer cancel()
	return w.followToEnd(ctx, cmd, view)
}

// withTimeout applies --timeout.
func (w *watch) withTimeout(ctx context.Context, of releaseKind) (context.Context, context.CancelFunc) {
	if w.timeout <= 0 {
		return context.WithCancel(ctx)
	}
	timedOut := &ExitError{exitTimeout, "the " + of.noun + " has not ended within --timeout, and goes on"}
	return context.WithTimeoutCause(ctx, w.timeout, timedOut)
}

// followToEnd shows a rollout from the given view on, and returns its outcome.
func (w *watch) followToEnd(ctx context.Context, cmd *cobra.Command, view *release) error {
	w.out = cmd.OutOrStdout()
	if err := w.update(view); errors.Is(err, errEnded) {
		return outcome(w.view)
	}
	if err := w.reconnecting(ctx, cmd, w.follow); err != nil {
		return err
	}
	return outcome(w.view)
}

// outcome is nil for a rollout that has succeeded or goes on.
func outcome(r *release) error {
	it := "the " + r.kind().noun
	switch {
	case r.Phase == store.PhaseRolledBack:
		return &ExitError{exitRolledBack, it + " was rolled back"}
	case r.Phase == store.PhaseFailed && r.SupersededBy != "":
		return &ExitError{exitFailed, it + " was superseded by " + r.SupersededBy}
	case r.Phase == store.PhaseFailed:
		return &ExitError{exitFailed, it + " has failed"}
	case r.Phase == store.PhasePaused && condition(r.Conditions, "Stalled").Status == store.ConditionTrue:
		return &ExitError{exitStalled, "a failure has paused " + it + "; retry or abort it"}
	case r.Phase == store.PhasePaused && r.Reason == v1alpha1.ReasonForbidden:
		return &ExitError{exitStalled, it + "'s plan breaks a rule; resize or abort it"}
	}
	return nil
}

func awaitsApproval(r *release) bool {
	atGate := func(batch store.Batch) bool {
		return batch.State == store.BatchWaiting && batch.Gate == store.GateApproval
	}
	return r.Phase == store.PhasePaused && slices.ContainsFunc(r.Batches, atGate)
}

// follow reads one stream, and always returns an error.
func (w *watch) follow(ctx context.Context) error {
	var found bool
	kind := w.view.kind().kind
	return w.readEvents(ctx, "kind="+kind+"&name="+url.QueryEscape(w.view.Name), func(event, data string) error {
		found = found || event == kind
		return w.handle(event, data, found)
	})
}

// handle acts on one event. Found says whether the stream has had the rollout so far.
func (w *watch) handle(event, data string, found bool) error {
	deleted := rest.NewProblem(http.StatusNotFound, w.view.kind().noun+" "+w.view.Name+" has been deleted")
	switch event {
	case w.view.kind().kind:
		var view release
		err := json.Unmarshal([]byte(data), &view)
		if err != nil || view.UID != w.view.UID {
			return deleted
		}
		return w.update(&view)
	case "Deleted":
		return deleted
	case "Synced":
		if !found {
			return deleted
		}
	}
	return nil
}

// update shows a view, and returns errEnded if it is the last.
func (w *watch) update(view *release) error {
	if w.view != nil && view.Generation < w.view.Generation {
		return nil
	}
	w.view = view
	w.draw()
	if view.Phase.Ended() || outcome(view) != nil || (w.until == untilGate && awaitsApproval(view)) {
		return errEnded
	}
	return nil
}

func (w *watch) draw() {
	var width int
	if file, ok := w.out.(*os.File); ok && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb" {
		width, _, _ = term.GetSize(int(file.Fd()))
	}
	var text strings.Builder
	switch {
	case w.output == "json":
		view, _ := json.Marshal(w.view) // A view always marshals.
		text.WriteString(plainJSON(view) + "\n")
		width = 0
	case width == 0:
		text.WriteString(progressLine(&w.view.Rollout) + "\n")
	default:
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		releaseReport(table, w.view)
		_ = table.Flush()
	}
	if text.String() == w.printed {
		return
	}
	if w.printedRows > 0 {
		// Move the cursor up to the last report, and erase from there.
		_, _ = fmt.Fprintf(w.out, "\x1b[%dA\x1b[J", w.printedRows)
	}
	w.printed = text.String()
	w.printedRows = 0
	_, _ = io.WriteString(w.out, w.printed)
	for line := range strings.Lines(w.printed) {
		if width > 0 {
			w.printedRows += max(1, (utf8.RuneCountInString(line)-1+width-1)/width)
		}
	}
}
