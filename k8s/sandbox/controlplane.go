package sandbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted, Panic]
rules:
- level: Metadata
`

func (s *Sandbox) startEtcd(ctx context.Context, path string) (url string, err error) {
	clientPort, err := FreePort()
	if err != nil {
		return "", err
	}
	peerPort, err := FreePort()
	if err != nil {
		return "", err
	}
	url, peerURL := "http://"+loopback(clientPort), "http://"+loopback(peerPort)
	cmd := exec.Command(path,
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		// A lone member still waits out one election timeout before it leads.
		"--heartbeat-interval=20", "--election-timeout=200",
		"--quota-backend-bytes="+strconv.FormatInt(8<<30, 10),
	)
	// The flag is missing from --help in the versions that introduced it, so it has to be tried.
	if exec.CommandContext(ctx, path, "--unsafe-no-fsync", "--version").Run() == nil {
		cmd.Args = append(cmd.Args, "--unsafe-no-fsync", "--data-dir="+s.dir.file("etcd"))
	} else {
		cmd.Args = append(cmd.Args, "--data-dir="+s.dir.inMemory("etcd"))
	}
	// etcd refuses a flag that it does not know, but only warns about a variable. The user's own
	// ETCD_* variables stay out: they would clash with the flags.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH,
		"ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL=5s",
	}
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	_, err = s.supervise(ctx, "etcd", cmd, answersOK(client, url+"/health"))
	return url, err
}

func (s *Sandbox) startAPIServer(ctx context.Context, path, etcdURL string, audit bool) error {
	port, err := FreePort()
	if err != nil {
		return err
	}
	s.server = "https://" + loopback(port)
	if err := s.writeServerKeys(); err != nil {
		return err
	}
	s.config, s.kubeconfig, err = s.identity("admin")
	if err != nil {
		return err
	}
	cmd := exec.Command(path,
		"--etcd-servers="+etcdURL,
		"--bind-address=127.0.0.1", "--secure-port="+strconv.Itoa(port),
		// Endpoints may not hold a loopback address, so the kubernetes Service goes without any.
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file="+s.dir.file(servingCertFile), "--tls-private-key-file="+s.dir.file(servingKeyFile),
		"--client-ca-file="+s.dir.file(caFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+s.dir.file(tokenKeyFile),
		"--service-account-signing-key-file="+s.dir.file(tokenKeyFile),
		// ServiceAccount refuses pods until a controller has created their namespace's default account.
		// TaintNodesByCondition adds a taint that only the node lifecycle controller removes.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		"--allow-privileged=true",
	)
	if gates := s.options.FeatureGates; gates != "" {
		// kube-apiserver never gets ready if a gate is on and the API that it reads is off.
		cmd.Args = append(cmd.Args, "--feature-gates="+gates, "--runtime-config=api/all=true")
	}
	if audit {
		policy := s.dir.file("audit-policy.yaml")
		if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
			return err
		}
		s.auditLog = s.dir.file("audit.log")
		// The size, in megabytes, keeps the log from rotating under a reader.
		cmd.Args = append(cmd.Args, "--audit-policy-file="+policy, "--audit-log-path="+s.auditLog,
			"--audit-log-maxsize=1000000")
	}
	client, err := rest.HTTPClientFor(s.config)
	if err != nil {
		return err
	}
	s.apiServer, err = s.supervise(ctx, "kube-apiserver", cmd, answersOK(client, s.server+"/readyz"))
	return err
}

func (s *Sandbox) startControllerManager(ctx context.Context, path string) error {
	_, kubeconfig, err := s.identity("system:kube-controller-manager")
	if err != nil {
		return err
	}
	core, err := corev1client.NewForConfig(s.config)
	if err != nil {
		return err
	}
	cmd := exec.Command(path,
		"--kubeconfig="+kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=5000", "--kube-api-burst=10000",
		// The simulated node sends no heartbeats, and must not lose its pods for that.
		"--controllers=*,-node-lifecycle-controller,-taint-eviction-controller",
		"--root-ca-file="+s.dir.file(caFile),
		"--service-account-private-key-file="+s.dir.file(tokenKeyFile),
		// The default is a system folder, which it would try to create.
		"--flex-volume-plugin-dir="+s.dir.file("flexvolume"),
	)
	if gates := s.options.FeatureGates; gates != "" {
		cmd.Args = append(cmd.Args, "--feature-gates="+gates)
	}
	s.controllerManager, err = s.supervise(ctx, "kube-controller-manager", cmd, controllersWork(core))
	return err
}

func (s *Sandbox) supervise(ctx context.Context, name string, cmd *exec.Cmd, ready readiness) (*Process, error) {
	p, err := startServer(ctx, name, cmd, s.dir, ready)
	if err != nil {
		return nil, err
	}
	s.cleanups = append(s.cleanups, p.Stop)
	return p, nil
}

func answersOK(client *http.Client, url string) readiness {
	return func(ctx context.Context) error {
		return until(ctx, func(ctx context.Context) error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
			if err != nil {
				return err
			}
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer func() { _ = response.Body.Close() }()
			body, err := io.ReadAll(response.Body)
			if err == nil && response.StatusCode != http.StatusOK {
				err = fmt.Errorf("%s answers %s: %s", url, response.Status, body)
			}
			return err
		})
	}
}

// controllersWork removes a default service account that nothing uses, and waits for its return.
// kube-controller-manager's own health check passes before any controller runs.
func controllersWork(core corev1client.CoreV1Interface) readiness {
	accounts := core.ServiceAccounts(corev1.NamespaceNodeLease)
	return func(ctx context.Context) error {
		if err := accounts.Delete(ctx, "default", metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		return until(ctx, func(ctx context.Context) error {
			_, err := accounts.Get(ctx, "default", metav1.GetOptions{})
			return err
		})
	}
}
