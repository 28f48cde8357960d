package rig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"tidegate.dev/tidegate/k8s/sandbox"
)

const logTailLines = 40

// Server is a running `tidegate serve`.
type Server struct {
	URL string
	// Controller is the process that Serve has started beside this one. It is stopped, started and logged with it.
	Controller *Server

	metricsURL string
	process    *sandbox.Process
	log        *os.File
}

func (s *Server) all() []*Server {
	if s.Controller == nil {
		return []*Server{s}
	}
	return []*Server{s.Controller, s}
}

func (s *Server) awaitReady() error {
	for _, one := range s.all() {
		ctx, cancel := context.WithCancelCause(context.Background())
		go func() { cancel(errors.Join(errors.New("it exited"), one.process.Wait())) }()
		err := poll(ctx, func() error {
			if reply := one.As("").Do(http.MethodGet, "/readyz", nil); reply.Status != http.StatusOK {
				return fmt.Errorf("/readyz answers %s", reply)
			}
			return nil
		})
		cancel(nil)
		if err != nil {
			s.Kill()
			return fmt.Errorf("tidegate did not start: %w\n%s", err, one.logTail())
		}
	}
	return nil
}

// Kill ends the server with SIGKILL and returns once it is gone.
func (s *Server) Kill() { s.signal((*sandbox.Process).Kill) }

// Suspend freezes the server, so that its callers hang.
func (s *Server) Suspend() { s.signal((*sandbox.Process).Suspend) }

// Stop ends the server with SIGTERM and returns once it is gone.
func (s *Server) Stop() { s.signal((*sandbox.Process).Stop) }

// Wait returns once the process has ended, with an error unless its status is 0.
func (s *Server) Wait() error { return s.process.Wait() }

// signal panics on an error, since only a broken machine refuses a signal to a child process.
func (s *Server) signal(send func(*sandbox.Process) error) {
	for _, one := range s.all() {
		if err := send(one.process); err != nil {
			panic(err)
		}
	}
}

// Start runs the server again, on the same port and with the same flags, and returns once it is ready.
func (s *Server) Start() error {
	for _, one := range s.all() {
		if err := one.process.Restart(context.Background()); err != nil {
			return err
		}
	}
	return s.awaitReady()
}

// Log returns what the server has printed, in all its runs.
func (s *Server) Log() (text string) {
	for _, one := range s.all() {
		text += one.ownLog()
	}
	return text
}

func (s *Server) ownLog() string { return readLog(s.log) }

func readLog(log *os.File) string {
	text, err := os.ReadFile(log.Name())
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (s *Server) logTail() string { return tailOf(s.URL, s.ownLog()) }

func tailOf(program, log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	tail := lines[max(0, len(lines)-logTailLines):]
	return fmt.Sprintf("The end of the log of %s:\n%s\n", program, strings.Join(tail, "\n"))
}

// raceIn returns the race detector's first report in a server's log, as an error. The exit status cannot
// tell, since servers are killed.
func raceIn(log string) error {
	_, report, found := strings.Cut(log, "WARNING: DATA RACE")
	if !found {
		return nil
	}
	report, _, _ = strings.Cut(report, "==================")
	return fmt.Errorf("a server has a data race:%s", report)
}

func (r *Rig) logTails() string {
	var tails strings.Builder
	for _, s := range r.started() {
		tails.WriteString(s.logTail())
	}
	return tails.String()
}
