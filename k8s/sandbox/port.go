package sandbox

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"sync"
)

// Ports below firstPort are left to the services that people configure by hand.
const firstPort, lastPort = 10300, 65535

// portLocks keeps the locks from the garbage collector, which would close them.
var portLocks sync.Map

// FreePort returns a loopback TCP port that stays the caller's until this process ends, also while
// nothing listens on it: no other FreePort on the machine returns it, and it lies outside the range
// from which the kernel serves outgoing connections.
func FreePort() (int, error) {
	low, high := ephemeralRange()
	if low <= firstPort && high >= lastPort {
		return 0, errors.New("net.ipv4.ip_local_port_range leaves no port to listen on safely; narrow it")
	}
	const count = lastPort - firstPort + 1
	var err error
	for i, offset := 0, rand.IntN(count); i < count; i++ {
		port := firstPort + (offset+i)%count
		if low <= port && port <= high {
			continue
		}
		err = reserve(port)
		if err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port: %w", err)
}

// reserve locks a TCP port by binding the UDP port of the same number. That lock has the same scope
// as the port, across users and temp folders, and the kernel frees it however the process ends.
func reserve(port int) error {
	lock, err := net.ListenPacket("udp4", loopback(port))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", loopback(port))
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	portLocks.Store(port, lock)
	return listener.Close()
}

func ephemeralRange() (low, high int) {
	if text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"); err == nil {
		if _, err := fmt.Sscan(string(text), &low, &high); err == nil {
			return low, high
		}
	}
	return 32768, lastPort // covers the defaults of Linux, macOS and Windows
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
