// Command demo runs Tidegate against a sandbox with a few sample workloads, until Ctrl-C.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"tidegate.dev/tidegate/deploy"
	"tidegate.dev/tidegate/k8s/sandbox"
)

func main() {
	binary := flag.String("tidegate", "bin/tidegate", "path of the tidegate binary")
	listen := flag.String("listen", "",
		"address of the API (default "+preferredAddress+" if it is free, else a free port)")
	members := flag.Uint("members", 0, "how many member clusters to start, with a sample placement")
	var cluster sandbox.Options
	flag.StringVar(&cluster.Kubernetes, "kubernetes", "",
		"version of Kubernetes, such as 1.30 (default: the programs on PATH, else the newest)")
	flag.StringVar(&cluster.FeatureGates, "feature-gates", "", "feature gates of Kubernetes, such as AllBeta=true")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the clean-up
	err := run(ctx, *binary, *listen, int(*members), cluster, os.Stdout)
	if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run returns when ctx ends or tidegate dies, with everything stopped.
func run(ctx context.Context, binary, listen string, members int, cluster sandbox.Options, out io.Writer) (err error) {
	binary, err = exec.LookPath(binary)
	if err != nil {
		return fmt.Errorf("%w; run `make build`, or point --tidegate at the binary", err)
	}
	cluster.Log = out
	cluster.RedisOptional = true
	box, err := sandbox.Start(ctx, cluster)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()

	kubectl, err := box.Kubectl(ctx)
	if err != nil && ctx.Err() == nil {
		_, _ = fmt.Fprintf(out, "Going on without kubectl: %v\n", err)
	}
	if err := box.InstallRoutes(ctx); err != nil {
		return err
	}
	stopGateway, err := box.SimulateGateway(metav1.NamespaceAll)
	if err != nil {
		return err
	}
	defer stopGateway()

	api, err := startServer(binary, listen, box)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, api.process.Stop()) }()

	if err := api.awaitReady(ctx); err != nil {
		return err
	}
	if err := installRoles(ctx, box); err != nil {
		return err
	}
	if err := createSamples(ctx, box.Config()); err != nil {
		return fmt.Errorf("creating the sample workloads: %w", err)
	}
	token, err := api.token(ctx, "demo", "*=admin")
	if err != nil {
		return err
	}
	approverToken, err := api.token(ctx, "approver", "shop=operator")
	if err != nil {
		return err
	}
	fleet, err := sandbox.StartMembers(ctx, members, cluster)
	for _, member := range fleet {
		defer func() { err = errors.Join(err, member.Stop()) }()
	}
	if err != nil {
		return err
	}
	joined, err := api.join(ctx, token, fleet)
	if err != nil {
		return err
	}
	facts := welcomeFacts{
		URL: api.url, Token: token, ApproverToken: approverToken, Log: api.logPath,
		Kubeconfig: box.Kubeconfig(), Kubectl: kubectl, Cached: box.RedisURL() != "", Members: joined,
	}
	if err := welcome.Execute(out, facts); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_, _ = fmt.Fprintln(out, "\nStopping.")
		return nil
	case err := <-api.exited:
		return api.failure("stopped", err)
	}
}

// installRoles lets people try what a team may do with kubectl.
func installRoles(ctx context.Context, box *sandbox.Sandbox) error {
	ctrllog.SetLogger(logr.Discard())
	kube, err := client.New(box.Config(), client.Options{})
	if err != nil {
		return err
	}
	return deploy.InstallRoles(ctx, kube)
}
