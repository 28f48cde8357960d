package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"runtime"
	"strconv"
)

// StartRedis starts a Redis outside any sandbox, for tests that flush, hang or kill it.
// It persists nothing, so it is empty after a Restart.
func StartRedis(ctx context.Context) (p *Process, url string, err error) {
	if runtime.GOOS != "linux" {
		return nil, "", errNeedsLinux
	}
	path, err := Program(ctx, "redis-server", nil)
	if err != nil {
		return nil, "", err
	}
	dir, err := newWorkdir()
	if err != nil {
		return nil, "", err
	}
	p, url, err = startRedis(ctx, path, dir)
	if err != nil {
		return nil, "", errors.Join(err, dir.remove())
	}
	p.cleanups = append(p.cleanups, dir.remove)
	return p, url, nil
}

func startRedis(ctx context.Context, path string, dir *workdir) (*Process, string, error) {
	port, err := FreePort()
	if err != nil {
		return nil, "", err
	}
	address := loopback(port)
	cmd := exec.Command(path, "--bind", "127.0.0.1", "--port", strconv.Itoa(port),
		"--save", "", "--appendonly", "no", "--dir", dir.path)
	p, err := startServer(ctx, "redis-server", cmd, dir, func(ctx context.Context) error {
		return until(ctx, func(ctx context.Context) error { return pingRedis(ctx, address) })
	})
	return p, "redis://" + address, err
}

func pingRedis(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, "PING\r\n"); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && reply != "+PONG\r\n" {
		err = fmt.Errorf("PING is answered with %q", reply)
	}
	return err
}
