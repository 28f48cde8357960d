//go:build linux

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// ownerVariable turns the test binary into a program that owns a sandbox and never stops it.
const ownerVariable = "SANDBOX_TEST_OWNER"

func actAsOwner() {
	s, err := Start(context.Background(), Options{})
	if err == nil {
		err = s.ControllerManager().Suspend()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(s.Dir())
	_, _ = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(s)
	os.Exit(1)
}

// programsOf returns a pidfd for each process whose output goes to a file under dir.
func programsOf(t *testing.T, dir string) (pidfds []int) {
	t.Helper()
	outputs, err := filepath.Glob("/proc/[0-9]*/fd/1")
	check(t, err)
	for _, output := range outputs {
		if target, _ := os.Readlink(output); strings.HasPrefix(target, dir+"/") {
			pid, err := strconv.Atoi(strings.Split(output, "/")[2])
			check(t, err)
			pidfds = append(pidfds, openPid(t, pid))
		}
	}
	return pidfds
}

func openPid(t *testing.T, pid int) int {
	t.Helper()
	pidfd, err := unix.PidfdOpen(pid, 0)
	check(t, err)
	t.Cleanup(func() { _ = unix.Close(pidfd) })
	return pidfd
}

func awaitExits(t *testing.T, pidfds []int) {
	t.Helper()
	for _, pidfd := range pidfds {
		exited, err := 0, error(unix.EINTR)
		for errors.Is(err, unix.EINTR) {
			exited, err = unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}},
				int(patience.Milliseconds()))
		}
		if exited != 1 {
			t.Fatalf("a program is still running (%v)", err)
		}
	}
}

// runWithOutput starts cmd and returns a function that reads its next line.
func runWithOutput(t *testing.T, cmd *exec.Cmd) (*Process, func() string) {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	cmd.Stdout, cmd.Stderr = writer, os.Stderr
	p, err := Run(cmd)
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(p.Stop(), reader.Close(), writer.Close())) })
	lines := bufio.NewReader(reader)
	return p, func() string {
		t.Helper()
		check(t, reader.SetReadDeadline(time.Now().Add(patience)))
		line, err := lines.ReadString('\n')
		check(t, err)
		return strings.TrimSpace(line)
	}
}

func TestNothingOutlivesItsOwner(t *testing.T) {
	// Not parallel: TMPDIR keeps other tests' starts from clearing up the folder that this one looks at.
	t.Setenv("TMPDIR", t.TempDir())
	if signal.Ignored(os.Interrupt) {
		// A shell's background job ignores SIGINT, and its children inherit that unless it has a handler.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		defer signal.Ignore(os.Interrupt)
	}
	var abandoned string
	for _, death := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), ownerVariable+"=1")
		_, err := cmd.StdinPipe()
		check(t, err)
		owner, nextLine := runWithOutput(t, cmd)
		dir := nextLine()
		if _, err := os.Stat(abandoned); !os.IsNotExist(err) {
			t.Errorf("a later Start left %s: %v", abandoned, err)
		}
		removeAbandonedWorkdirs()
		if _, err := os.Stat(dir); err != nil {
			t.Fatalf("a living sandbox lost its folder: %v", err)
		}
		programs := programsOf(t, dir)
		if len(programs) != 4 {
			t.Fatalf("found %d programs, want 4", len(programs))
		}
		check(t, cmd.Process.Signal(death))
		awaitExits(t, programs)
		if err := owner.Wait(); err == nil || !strings.Contains(err.Error(), death.String()) {
			t.Errorf("the owner ended with %v, want %v", err, death)
		}
		abandoned = dir
	}
}

func TestRunOutlivesTheCallingThreadAndRestarts(t *testing.T) {
	t.Parallel()
	var p *Process
	var err error
	thread := make(chan int)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		p, err = Run(exec.Command("sleep", "3600"))
		thread <- unix.Gettid()
	}()
	tid := <-thread
	check(t, err)
	t.Cleanup(func() { check(t, p.Stop()) })
	check(t, until(t.Context(), func(context.Context) error {
		if _, err := os.Stat(fmt.Sprint("/proc/self/task/", tid)); err == nil && tid != os.Getpid() {
			return errors.New("the thread still runs")
		}
		return nil
	}))
	for range 2 {
		check(t, p.Suspend())
		check(t, p.Stop())
		if err := p.Wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
			t.Errorf("it ended with %v, want SIGTERM", err)
		}
		if p.Suspend() == nil {
			t.Error("a stopped program was suspended")
		}
		check(t, p.Restart(t.Context()))
	}
}

func TestChildrenEndWithTheirProgram(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("sh", "-c", "sleep 3600 & echo $!; read line")
	input, err := cmd.StdinPipe()
	check(t, err)
	_, nextLine := runWithOutput(t, cmd)
	pid, err := strconv.Atoi(nextLine())
	check(t, err)
	child := openPid(t, pid)
	check(t, input.Close())
	awaitExits(t, []int{child})
}

func TestRedisHangsDiesAndReturns(t *testing.T) {
	t.Parallel()
	redis, url, err := StartRedis(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, redis.Stop()) })
	want := func(answers bool, state string) {
		t.Helper()
		limit := 200 * time.Millisecond
		if answers {
			limit = patience
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		if err := pingRedis(ctx, strings.TrimPrefix(url, "redis://")); (err == nil) != answers {
			t.Fatalf("ping when %s: %v", state, err)
		}
	}
	check(t, redis.Suspend())
	want(false, "suspended")
	check(t, redis.Resume())
	want(true, "resumed")
	check(t, redis.Kill())
	want(false, "killed")
	check(t, redis.Restart(t.Context()))
	want(true, "restarted")
}

func TestFreePortsAreLockedAndNotEphemeral(t *testing.T) {
	t.Parallel()
	low, high := ephemeralRange()
	for range 50 {
		port, err := FreePort()
		check(t, err)
		if low <= port && port <= high {
			t.Fatalf("%d is within %d to %d", port, low, high)
		}
		if err := reserve(port); !errors.Is(err, syscall.EADDRINUSE) {
			t.Fatalf("reserving %d again: %v", port, err)
		}
	}
}
