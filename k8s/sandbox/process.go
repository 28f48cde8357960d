package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

// stopGrace is how long a program started by Run has between SIGTERM and SIGKILL.
const stopGrace = 10 * time.Second

// Process is a program that dies with the process that started it. Its methods are safe for concurrent use.
type Process struct {
	name     string
	template *exec.Cmd
	grace    time.Duration
	ready    readiness // nil if there is nothing to wait for
	logPath  string

	mu       sync.Mutex
	current  *execution
	cleanups []func() error
	released bool // cleanups have run, so the program has nothing left to restart from
}

// execution is one run of a Process.
type execution struct {
	pid  int
	done chan struct{}
	err  error // set before done closes
}

// Run starts cmd so that it dies with this process, even by SIGKILL. It has a process group of its
// own, so Ctrl-C reaches only the caller, who decides the order in which things stop.
// Use Process.Wait instead of cmd.Wait.
func Run(cmd *exec.Cmd) (*Process, error) {
	p := &Process{name: filepath.Base(cmd.Path), template: cloneCommand(cmd), grace: stopGrace}
	var err error
	p.current, err = execute(cmd)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", p.name, err)
	}
	return p, nil
}

// cloneCommand exists because an exec.Cmd runs only once.
func cloneCommand(cmd *exec.Cmd) *exec.Cmd {
	return &exec.Cmd{
		Path: cmd.Path, Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir, Err: cmd.Err,
		Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr, ExtraFiles: cmd.ExtraFiles,
		SysProcAttr: cmd.SysProcAttr, WaitDelay: cmd.WaitDelay,
	}
}

func execute(cmd *exec.Cmd) (*execution, error) {
	if err := tieToParent(cmd); err != nil {
		return nil, err
	}
	e := &execution{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel sends the parent-death signal when the thread that forked ends, and Go ends
		// threads of a living process. This one is therefore kept until the child is gone.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		e.pid = cmd.Process.Pid
		started <- nil
		killGroupOnExit(e.pid)
		e.err = cmd.Wait()
		close(e.done)
	}()
	return e, <-started
}

func (e *execution) exited() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// end returns once the program is gone.
func (e *execution) end(grace time.Duration) error {
	if e.exited() {
		return nil
	}
	if grace > 0 && terminateGroup(e.pid) == nil {
		select {
		case <-e.done:
			return nil
		case <-time.After(grace):
		}
	}
	if err := killGroup(e.pid); err != nil {
		return err
	}
	<-e.done
	return nil
}

// PID returns the id of the present run.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current.pid
}

// Suspend freezes the program and returns once it is frozen. Its sockets stay open, so callers hang.
func (p *Process) Suspend() error { return p.whileRunning(suspendGroup) }

// Resume undoes Suspend.
func (p *Process) Resume() error { return p.whileRunning(resumeGroup) }

func (p *Process) whileRunning(signal func(pid int) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current.exited() {
		return fmt.Errorf("%s is not running", p.name)
	}
	return signal(p.current.pid)
}

// Kill ends the program with SIGKILL and returns once it is gone.
func (p *Process) Kill() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current.end(0)
}

// Restart ends the program if it is running, and runs the same command line again: same port, same
// data. For the sandbox's own programs it returns once they answer; for one started by Run, at once.
func (p *Process) Restart(ctx context.Context) error {
	e, err := p.replace()
	if err != nil {
		return fmt.Errorf("starting %s: %w", p.name, err)
	}
	return p.awaitReady(ctx, e)
}

func (p *Process) replace() (*execution, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.released {
		return nil, errors.New("it has been stopped for good")
	}
	if p.current != nil {
		if err := p.current.end(p.grace); err != nil {
			return nil, err
		}
	}
	e, err := execute(cloneCommand(p.template))
	if err != nil {
		return nil, err
	}
	p.current = e
	return e, nil
}

// Wait blocks until the current run of the program ends, and returns what exec.Cmd.Wait would.
func (p *Process) Wait() error {
	p.mu.Lock()
	e := p.current
	p.mu.Unlock()
	<-e.done
	return e.err
}

// Stop ends the program, suspended or not, and returns once it is gone. It may be called again.
// A program started by Run gets SIGTERM and ten seconds before SIGKILL, and can be restarted later.
func (p *Process) Stop() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	if p.current != nil {
		err = p.current.end(p.grace)
	}
	for _, cleanup := range p.cleanups {
		err = errors.Join(err, cleanup())
		p.released = true
	}
	p.cleanups = nil
	return err
}
