//go:build linux

// Package network gives a package's tests a network namespace of their own.
package network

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

// outsideVariable is set for the copy of the tests that runs in the new namespace. It names the one that they left.
const outsideVariable = "TIDEGATE_TEST_OUTER_NETWORK"

// Isolate runs the tests again in a network namespace that has only loopback, and exits with their result. It returns
// nil only in there, where the addresses of the sandbox's pods are local. Nothing outside the namespace changes.
func Isolate() error {
	here, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		return err
	}
	outside := os.Getenv(outsideVariable)
	if outside == "" {
		return runInside(here)
	}
	if err := checkIsolated(here, outside); err != nil {
		return fmt.Errorf("%w; unset %s", err, outsideVariable)
	}
	return setUpLoopback()
}

// runInside returns only with an error.
func runInside(outside string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), outsideVariable+"="+outside)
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

// checkIsolated keeps a stray variable from having a network changed that is in use. In a new one, every link is down.
func checkIsolated(here, outside string) error {
	if here == outside {
		return errors.New("the tests are still in the network that they were started in")
	}
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 {
			return fmt.Errorf("the network is not a new one: %s is up", link.Name)
		}
	}
	return nil
}

// setUpLoopback brings loopback up, and gives it the pods' range. On that link, a whole prefix is local.
func setUpLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	link, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	link.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, link); err != nil {
		return fmt.Errorf("bringing loopback up: %w", err)
	}
	pods := sandbox.PodRange()
	if err := setForPods(socket, unix.SIOCSIFADDR, pods.Addr().AsSlice()); err != nil {
		return err
	}
	return setForPods(socket, unix.SIOCSIFNETMASK, net.CIDRMask(pods.Bits(), 32))
}

// setForPods sets the address or the mask of a second address of loopback.
func setForPods(socket int, request uint, value []byte) error {
	alias, err := unix.NewIfreq("lo:pods")
	if err != nil {
		return err
	}
	if err := alias.SetInet4Addr(value); err != nil {
		return err
	}
	if err := unix.IoctlIfreq(socket, request, alias); err != nil {
		return fmt.Errorf("making the pods' addresses local: %w", err)
	}
	return nil
}
