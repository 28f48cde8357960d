//go:build kruise && linux

package kruise

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// isolatedVariable is set for the copy of the tests that runs in the new network namespace.
const isolatedVariable = "TIDEGATE_TEST_ISOLATED"

// leaveTheNetwork runs the tests again in a network namespace that has only loopback, and exits with their result.
// It returns nil only in there. OpenKruise's webhook listens on every address, and has no setting for that.
func leaveTheNetwork() error {
	if os.Getenv(isolatedVariable) != "" {
		return useOnlyLoopback()
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), isolatedVariable+"=true")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	tests, err := sandbox.Run(cmd)
	if err != nil {
		return fmt.Errorf("these tests need a network namespace, and so root or user namespaces: %w", err)
	}
	if err := tests.Wait(); err != nil {
		return err
	}
	os.Exit(0)
	return nil
}

// useOnlyLoopback brings loopback up, unless there is another way in.
func useOnlyLoopback() error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("OpenKruise would listen on %s; unset %s", link.Name, isolatedVariable)
		}
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}
