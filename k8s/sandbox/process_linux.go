package sandbox

import (
	"errors"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// tieToParent uses SIGKILL because no other deadly signal reaches a suspended process.
func tieToParent(cmd *exec.Cmd) error {
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	attr.Pdeathsig = syscall.SIGKILL
	attr.Setpgid, attr.Pgid = !attr.Setsid, 0 // a new session is a new group already
	cmd.SysProcAttr = &attr
	return nil
}

// killGroupOnExit waits for the program to exit and kills the children that it left. The program is
// not reaped yet, so no other process can have taken its group's ID.
func killGroupOnExit(pid int) {
	if awaitState(pid, unix.WEXITED) == nil {
		_ = killGroup(pid) // nobody to tell; what remains is beyond our rights
	}
}

func suspendGroup(pid int) error {
	if err := signalGroup(pid, unix.SIGSTOP); err != nil {
		return err
	}
	// Threads stop some time after the signal is sent, and could still answer a request until then.
	return awaitState(pid, unix.WSTOPPED|unix.WEXITED)
}

func resumeGroup(pid int) error { return signalGroup(pid, unix.SIGCONT) }

func terminateGroup(pid int) error {
	return errors.Join(signalGroup(pid, unix.SIGTERM), resumeGroup(pid))
}

func killGroup(pid int) error { return signalGroup(pid, unix.SIGKILL) }

func signalGroup(pid int, signal syscall.Signal) error {
	if err := unix.Kill(-pid, signal); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

func awaitState(pid, states int) error {
	for {
		var info unix.Siginfo
		if err := unix.Waitid(unix.P_PID, pid, &info, states|unix.WNOWAIT, nil); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
