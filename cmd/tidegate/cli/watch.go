package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/store"
)

const (
	exitRolledBack = 2
	exitFailed     = 3
	exitStalled    = 4
	exitTimeout    = 5

	// silence is how long a stream may go without even a heartbeat.
	silence = 35 * time.Second
	// outage is how long a watch tries to connect again.
	outage = 5 * time.Minute
)

// errOver stops the reading of a stream.
var errOver = errors.New("the watch is over")

// watch follows a rollout to its end.
type watch struct {
	*session
	on      bool
	timeout time.Duration

	out  io.Writer
	view *store.Rollout
	// shown is what was printed last, and rows how many rows of a terminal that took.
	shown   string
	rows    int
	heardAt time.Time
}

func (w *watch) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVarP(
		&w.on,
		"watch",
		"w",
		false,
		"follow it to its end; exit with 0 if it succeeds, 2 if it rolls back, 3 if it fails, 4 if a failure pauses it",
	)
	cmd.Flags().DurationVar(
		&w.timeout,
		"timeout",
		0,
		"watch, but for at most this long, and then exit with 5; the rollout goes on",
	)
	return cmd
}

func (w *watch) show(cmd *cobra.Command, view *store.Rollout, err error) error {
	if err == nil && view.Repeated {
		cmd.PrintErrln("The same request made this rollout before, so nothing new was started.")
	}
	if err != nil || (!w.on && w.timeout == 0) || w.dryRun {
		return printer(w.session, cmd, rolloutReport)(view, err)
	}
	ctx := cmd.Context()
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(
			ctx,
			w.timeout,
			&ExitError{exitTimeout, "the rollout has not ended within --timeout, and goes on"},
		)
		defer cancel()
	}
	w.out, w.heardAt = cmd.OutOrStdout(), time.Now()
	for err = w.take(view); !errors.Is(err, errOver); {
		err = w.follow(ctx)
		problem, refused := errors.AsType[*rest.Problem](err)
		switch {
		case errors.Is(err, errOver):
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case (refused && problem.Status < http.StatusTooManyRequests) || time.Since(w.heardAt) > outage:
			return err
		default:
			cmd.PrintErrln("Connecting again:", Plain(err.Error()))
			w.shown, w.rows = "", 0
			time.Sleep(time.Second)
		}
	}
	return outcome(w.view)
}

// outcome is nil for a rollout that has succeeded or goes on.
func outcome(r *store.Rollout) error {
	switch {
	case r.Phase == store.PhaseRolledBack:
		return &ExitError{exitRolledBack, "the rollout was rolled back"}
	case r.Phase == store.PhaseFailed:
		return &ExitError{exitFailed, "the rollout has failed"}
	case r.Phase == store.PhasePaused && condition(r.Conditions, "Stalled").Status == store.ConditionTrue:
		return &ExitError{exitStalled, "a failure has paused the rollout; retry or abort it"}
	}
	return nil
}

// follow reads one stream, and always returns an error.
func (w *watch) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	dead := time.AfterFunc(silence, cancel)
	defer dead.Stop()
	// With any Last-Event-ID, the opening state is no older than the reply that the watch began with.
	body, err := w.open(ctx, request{method: http.MethodGet, header: http.Header{"Last-Event-Id": {"start"}},
		path: w.listPath("events") + "?kind=Rollout&name=" + url.QueryEscape(w.view.Name)})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	var event string
	var found bool
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return fmt.Errorf("the stream broke: %w", err)
		}
		dead.Reset(silence)
		w.heardAt = time.Now()
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "event":
			event, found = value, found || value == "Rollout"
		case "data":
			if err := w.handle(event, value, found); err != nil {
				return err
			}
		}
	}
}

func (w *watch) handle(event, data string, found bool) error {
	var view store.Rollout
	var problem rest.Problem
	switch {
	case event == "Error" && json.Unmarshal([]byte(data), &problem) == nil:
		// Not a refusal yet: --token-file may hold a new token by now.
		return errors.New(problem.Detail)
	case event == "Rollout" && json.Unmarshal([]byte(data), &view) == nil && view.UID == w.view.UID:
		return w.take(&view)
	case event == "Rollout", event == "Deleted", event == "Synced" && !found:
		return rest.NewProblem(http.StatusNotFound, "rollout "+w.view.Name+" has been deleted")
	}
	return nil
}

// take shows a view, and returns errOver if it is the last.
func (w *watch) take(view *store.Rollout) error {
	if w.view != nil && view.Generation < w.view.Generation {
		return nil
	}
	w.view = view
	w.draw()
	if view.Phase.Ended() || outcome(view) != nil {
		return errOver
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
		_ = json.NewEncoder(&text).Encode(w.view) // A view always marshals.
		width = 0
	case width == 0:
		text.WriteString(progressLine(w.view) + "\n")
	default:
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		rolloutReport(table, w.view)
		_ = table.Flush()
	}
	if text.String() == w.shown {
		return
	}
	if w.rows > 0 {
		_, _ = fmt.Fprintf(w.out, "\x1b[%dA\x1b[J", w.rows)
	}
	w.shown, w.rows = text.String(), 0
	_, _ = io.WriteString(w.out, w.shown)
	for line := range strings.Lines(w.shown) {
		if width > 0 {
			w.rows += max(1, (utf8.RuneCountInString(line)-1+width-1)/width)
		}
	}
}
