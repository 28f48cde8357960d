package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// Serve runs the API and the controller as the chart does, and returns once both are ready. It installs the chart
// unless Install has. Both get the flags in args; with --roles=api there is no controller.
func (r *Rig) Serve(args ...string) (*Server, error) {
	if err := r.installOnce(); err != nil {
		return nil, err
	}
	// Tests kill the controller often, and with leader election each new one would wait for the old lease.
	args = append([]string{"--leader-elect=false"}, args...)
	api, err := r.startRole("api", args)
	if err == nil && !slices.Contains(args, "--roles=api") {
		api.Controller, err = r.startRole("controller", args)
	}
	if err != nil {
		return nil, err
	}
	return api, api.awaitReady()
}

func (r *Rig) installOnce() error {
	r.installing.Lock()
	defer r.installing.Unlock()
	if r.installed.Load() {
		return nil
	}
	return r.Install()
}

// Run runs one pod of the installed chart's role, api or controller, as a process with the pod's account, arguments,
// variables and files. Only its addresses differ, and what args overrides. It returns once that is ready.
func (r *Rig) Run(role string, args ...string) (*Server, error) {
	s, err := r.startRole(role, args)
	if err != nil {
		return nil, err
	}
	return s, s.awaitReady()
}

func (r *Rig) startRole(role string, more []string) (*Server, error) {
	args, env, account, err := r.Container("tidegate-" + role)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := r.KubeconfigOf(System, account)
	if err != nil {
		return nil, err
	}
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	return r.start(binary, append(args, "--kubeconfig", kubeconfig, "--webhook-listen=127.0.0.1:0"), env, more)
}

// ServeInOne runs a binary with --install and both roles, as the administrator "tidegate", and returns once
// it is ready.
func (r *Rig) ServeInOne(binary string, args ...string) (*Server, error) {
	kubeconfig, err := r.Sandbox.KubeconfigFor("tidegate")
	if err != nil {
		return nil, err
	}
	s, err := r.start(binary, []string{"serve", "--kubeconfig", kubeconfig, "--redis", r.Sandbox.RedisURL(),
		"--jwt-secret-file", r.SecretFile, "--install", "--leader-elect=false", "--rate-limit=0"}, nil, args)
	if err != nil {
		return nil, err
	}
	return s, s.awaitReady()
}

// start runs a server outside the source tree. It stops with the rig.
func (r *Rig) start(binary string, args, env, overrides []string) (*Server, error) {
	port, err := sandbox.FreePort()
	if err != nil {
		return nil, err
	}
	metricsPort, err := sandbox.FreePort()
	if err != nil {
		return nil, err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	addresses := []string{"--listen", address, fmt.Sprint("--metrics-listen=127.0.0.1:", metricsPort)}
	cmd := exec.Command(binary, slices.Concat(args, addresses, overrides)...)
	s := &Server{URL: "http://" + address, metricsURL: fmt.Sprint("http://127.0.0.1:", metricsPort)}
	if slices.ContainsFunc(cmd.Args, func(arg string) bool { return strings.HasPrefix(arg, "--tls-cert-file") }) {
		s.URL = "https://" + address
	}
	s.log, err = os.Create(filepath.Join(r.Sandbox.Dir(), fmt.Sprintf("tidegate-%d.log", port)))
	if err != nil {
		return nil, err
	}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), configuresServer), env...)
	cmd.Dir = r.Sandbox.Dir()
	cmd.Stdout, cmd.Stderr = s.log, s.log
	s.process, err = sandbox.Run(cmd)
	if err != nil {
		return nil, errors.Join(err, s.log.Close())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.servers = append(r.servers, s)
	return s, nil
}

// configuresServer reports whether a variable of the developer's would change a server under test: each flag is
// also a TIDEGATE_ variable, GOGC changes the memory that tests measure, and GORACE can hide a race from the log.
func configuresServer(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "TIDEGATE_") || name == "GOGC" || name == "GORACE"
}
