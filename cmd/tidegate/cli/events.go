package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/server/rest"
)

const (
	// maxSilence is how long a stream may go without even a heartbeat.
	maxSilence = 35 * time.Second
	// maxOutage is how long a watch tries to connect again.
	maxOutage = 5 * time.Minute

	// eventHeartbeat stands for the comment that the server sends on an idle stream.
	eventHeartbeat = "Heartbeat"
)

// errEnded stops the reading of a stream once what was waited for has come.
var errEnded = errors.New("the watch is over")

// reconnecting calls read again whenever its stream breaks, unless the server has refused it or has been silent too
// long. It returns nil once read has returned errEnded.
func (w *watch) reconnecting(ctx context.Context, cmd *cobra.Command, read func(context.Context) error) error {
	w.heardAt = time.Now()
	for {
		err := read(ctx)
		problem, refused := errors.AsType[*rest.Problem](err)
		switch {
		case errors.Is(err, errEnded):
			return nil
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

// readEvents reads one stream of the namespace until handle fails, and always returns an error.
func (w *watch) readEvents(ctx context.Context, query string, handle func(event, data string) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(maxSilence, cancel)
	defer watchdog.Stop()
	// With any Last-Event-ID, the opening state is no older than the reply that the watch began with.
	body, err := w.open(ctx, request{
		method: http.MethodGet,
		path:   w.listPath("events") + "?" + query,
		header: http.Header{"Last-Event-Id": {"start"}},
	})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	var event string
	lines := bufio.NewReader(body)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return fmt.Errorf("the stream broke: %w", err)
		}
		watchdog.Reset(maxSilence)
		w.heardAt = time.Now()
		field, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case field == "event":
			event = value
		case field == "data" && event == "Error":
			err = streamError(value)
		case field == "data":
			err = handle(event, value)
		case field == "" && value != "":
			err = handle(eventHeartbeat, "")
		}
		if err != nil {
			return err
		}
	}
}

// streamError returns a plain error, which makes the watch connect again: --token-file may hold a new token by now.
func streamError(data string) error {
	var problem rest.Problem
	if err := json.Unmarshal([]byte(data), &problem); err != nil {
		return fmt.Errorf("the stream broke: %w", err)
	}
	return errors.New(problem.Detail)
}
