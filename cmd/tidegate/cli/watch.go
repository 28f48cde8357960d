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

	// maxSilence is how long a stream may go without even a heartbeat.
	maxSilence = 35 * time.Second
	// maxOutage is how long a watch tries to connect again.
	maxOutage = 5 * time.Minute
)

// errEnded stops the reading of a stream once the rollout has ended, or a failure has paused it.
var errEnded = errors.New("the watch is over")

// watch follows a rollout to its end.
type watch struct {
	*session
	enabled bool
	timeout time.Duration

	out  io.Writer
	view *store.Rollout
	// printed is the last report, and printedRows how many rows of a terminal it took.
	printed     string
	printedRows int
	// heardAt is when the server last sent anything.
	heardAt time.Time
}

func (w *watch) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.enabled, "watch", "w", false,
		"follow it to its end; exit with 0 if it succeeds, 2 if it rolls back, 3 if it fails, 4 if a failure pauses it")
	cmd.Flags().DurationVar(&w.timeout, "timeout", 0,
		"watch, but for at most this long, and then exit with 5; the rollout goes on")
}

// show prints a rollout once, or follows it to its end if the flags ask for that.
func (w *watch) show(cmd *cobra.Command, view *store.Rollout) error {
	if view.Repeated {
		cmd.PrintErrln("The same request made this rollout before, so nothing new was started.")
	}
	if (!w.enabled && w.timeout == 0) || w.dryRun {
		return printReply(w.session, cmd, view, rolloutReport)
	}
	ctx := cmd.Context()
	if w.timeout > 0 {
		var cancel context.CancelFunc
		timedOut := &ExitError{exitTimeout, "the rollout has not ended within --timeout, and goes on"}
		ctx, cancel = context.WithTimeoutCause(ctx, w.timeout, timedOut)
		defer cancel()
	}
	w.out = cmd.OutOrStdout()
	w.heardAt = time.Now()
	if err := w.update(view); errors.Is(err, errEnded) {
		return outcome(w.view)
	}
	return w.followToEnd(ctx, cmd)
}

// followToEnd opens a new stream whenever one breaks, unless the server has refused it or has been silent too long.
func (w *watch) followToEnd(ctx context.Context, cmd *cobra.Command) error {
	for {
		err := w.follow(ctx)
		problem, refused := errors.AsType[*rest.Problem](err)
		switch {
		case errors.Is(err, errEnded):
			return outcome(w.view)
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case refused && problem.Status < http.StatusTooManyRequests, time.Since(w.heardAt) > maxOutage:
			return err
		}
		cmd.PrintErrln("Connecting again:", Plain(err.Error()))
		// The message is now below the last report, so the next one cannot be drawn over that.
		w.printed, w.printedRows = "", 0
		time.Sleep(time.Second)
	}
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
	watchdog := time.AfterFunc(maxSilence, cancel)
	defer watchdog.Stop()
	// With any Last-Event-ID, the opening state is no older than the reply that the watch began with.
	body, err := w.open(ctx, request{
		method: http.MethodGet,
		path:   w.listPath("events") + "?kind=Rollout&name=" + url.QueryEscape(w.view.Name),
		header: http.Header{"Last-Event-Id": {"start"}},
	})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	var event string
	var found bool
	lines := bufio.NewReader(body)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return fmt.Errorf("the stream broke: %w", err)
		}
		watchdog.Reset(maxSilence)
		w.heardAt = time.Now()
		field, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch field {
		case "event":
			event = value
			found = found || event == "Rollout"
		case "data":
			if err := w.handle(event, value, found); err != nil {
				return err
			}
		}
	}
}

// handle acts on one event. Found says whether the stream has had the rollout so far.
func (w *watch) handle(event, data string, found bool) error {
	deleted := rest.NewProblem(http.StatusNotFound, "rollout "+w.view.Name+" has been deleted")
	switch event {
	case "Error":
		var problem rest.Problem
		if err := json.Unmarshal([]byte(data), &problem); err == nil {
			// A plain error makes the watch connect again: --token-file may hold a new token by now.
			return errors.New(problem.Detail)
		}
	case "Rollout":
		var view store.Rollout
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
func (w *watch) update(view *store.Rollout) error {
	if w.view != nil && view.Generation < w.view.Generation {
		return nil
	}
	w.view = view
	w.draw()
	if view.Phase.Ended() || outcome(view) != nil {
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
		_ = json.NewEncoder(&text).Encode(w.view) // A view always marshals.
		width = 0
	case width == 0:
		text.WriteString(progressLine(w.view) + "\n")
	default:
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		rolloutReport(table, w.view)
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
