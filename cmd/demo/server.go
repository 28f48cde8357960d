package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"tidegate.dev/tidegate/k8s/sandbox"
)

const (
	preferredAddress = "127.0.0.1:8080"
	readyTimeout     = 2 * time.Minute
	logTailLines     = 20
)

// server is a running `tidegate serve`.
type server struct {
	binary, url, secretFile, logPath string

	process *sandbox.Process
	exited  chan error
}

func startServer(binary, listen string, box *sandbox.Sandbox) (*server, error) {
	address, err := chooseAddress(listen)
	if err != nil {
		return nil, err
	}
	s := &server{
		binary: binary, url: urlOf(address), exited: make(chan error, 1),
		secretFile: filepath.Join(box.Dir(), "jwt-secret"), logPath: filepath.Join(box.Dir(), "tidegate.log"),
	}
	if err := os.WriteFile(s.secretFile, []byte(rand.Text()+rand.Text()), 0o600); err != nil {
		return nil, err
	}
	log, err := os.Create(s.logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // the child has its own copy

	// An empty --redis is passed too, so that a TIDEGATE_REDIS meant for a real server is not used.
	cmd := exec.Command(binary, "serve", "--install", "--kubeconfig", box.Kubeconfig(), "--redis", box.RedisURL(),
		"--listen", address, "--jwt-secret-file", s.secretFile, "--leader-elect=false")
	cmd.Stdout, cmd.Stderr = log, log
	s.process, err = sandbox.Run(cmd)
	if err != nil {
		return nil, err
	}
	go func() { s.exited <- s.process.Wait() }()
	return s, nil
}

// chooseAddress also tries an address that the user chose: if it were taken, its owner could answer /readyz.
func chooseAddress(listen string) (string, error) {
	if listen != "" {
		address, err := tryListen(listen)
		if err != nil {
			return "", fmt.Errorf("--listen: %w", err)
		}
		return address, nil
	}
	address, err := tryListen(preferredAddress)
	if err == nil {
		return address, nil
	}
	port, err := sandbox.FreePort()
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)), err
}

// tryListen returns address with port 0 resolved.
func tryListen(address string) (string, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func urlOf(address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return "http://" + address
}

func (s *server) awaitReady(ctx context.Context) error {
	timeout := time.After(readyTimeout)
	for {
		notReady := s.probe(ctx)
		if notReady == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-s.exited:
			return s.failure("stopped before it was ready", err)
		case <-timeout:
			return s.failure("was not ready after "+readyTimeout.String(), notReady)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *server) probe(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 5 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("/readyz answers %s", response.Status)
	}
	return nil
}

// token returns one for a member of the group that the sample policy names as its approvers.
func (s *server) token(ctx context.Context, subject, grant string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, s.binary, "token", "--jwt-secret-file", s.secretFile, "--subject", subject,
		"--grant", grant, "--group", "sre")
	cmd.Stderr = &complaint
	token, err := cmd.Output()
	if err != nil {
		return "", errors.Join(ctx.Err(), fmt.Errorf("tidegate token: %w: %s", err, complaint.String()))
	}
	return strings.TrimSpace(string(token)), nil
}

// failure quotes the log, because the file goes with the sandbox.
func (s *server) failure(what string, cause error) error {
	if cause == nil {
		cause = errors.New("exit status 0")
	}
	text, err := os.ReadFile(s.logPath)
	if err != nil {
		text = []byte(err.Error())
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return fmt.Errorf("tidegate %s: %w\nThe end of its log:\n%s", what, cause,
		strings.Join(lines[max(0, len(lines)-logTailLines):], "\n"))
}
