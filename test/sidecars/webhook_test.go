package sidecars

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// ownSite has a server that the test may kill, on a cluster that no other test uses meanwhile.
func ownSite(t *testing.T, args ...string) *site {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve(args...)
	rig.Must(t, err)
	return siteOn(t, r, server)
}

// registration has only the webhooks for pods.
func (s *site) registration() *admissionv1.MutatingWebhookConfiguration {
	var registration admissionv1.MutatingWebhookConfiguration
	err := s.Kube.Get(s.t.Context(), client.ObjectKey{Name: "tidegate-webhook"}, &registration)
	rig.Must(s.t, client.IgnoreNotFound(err))
	registration.Webhooks = slices.DeleteFunc(registration.Webhooks, func(hook admissionv1.MutatingWebhook) bool {
		return !strings.HasSuffix(hook.Name, ".sidecars.tidegate.dev")
	})
	return &registration
}

func TestPodsStartWhileTheWebhookHangsOrIsDown(t *testing.T) {
	s := ownSite(t)
	platform, bystander := *s, siteOn(t, s.Rig, s.server)
	platform.namespace = system
	s.put(plain("agent:v1"))
	platform.try(
		"containers: [{name: extra, image: 'extra:v1'}]",
		"namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: ["+
			bystander.namespace+", "+s.namespace+"]}]}",
	).View(t, http.StatusCreated)
	siteOn(t, s.Rig, s.server).awaitInjection()

	calls := func() (n int) {
		metrics, err := s.Kubectl("get", "--raw", "/metrics")
		rig.Must(t, err)
		for line := range strings.Lines(metrics) {
			var count int
			_, value, _ := strings.Cut(line, "} ")
			if strings.HasPrefix(line, "apiserver_admission_webhook_admission_duration_seconds_count") {
				_, _ = fmt.Sscan(value, &count)
			}
			n += count
		}
		return n
	}
	s.server.Suspend()
	before := calls()
	for _, namespace := range []string{bystander.namespace, "kube-system", system} {
		pod := s.pod("free")
		pod.Namespace = namespace
		s.Create(t, pod)
	}
	if after := calls(); after != before || before == 0 {
		t.Errorf("the webhook's calls went from %d to %d for pods that no set reaches", before, after)
	}
	s.Create(t, s.pod("hung"))
	s.server.Kill()
	s.Create(t, s.pod("down"))

	rig.Must(t, s.server.Start())
	s.awaitInjection()
	s.Create(t, s.pod("injected"))
	s.awaitSet("the counts", func(set *store.SidecarSet) bool {
		return set.MatchedPods == 3 && set.NotInjectedPods == 2
	})
	var missed []string
	for _, item := range s.list("sidecarsets/agent/pods?injected=false") {
		missed = append(missed, item.Pod+" "+item.Reason)
	}
	if want := []string{"down NotInjected", "hung NotInjected"}; !slices.Equal(missed, want) {
		t.Errorf("got %q, want %q", missed, want)
	}

	for _, owner := range []*site{s, &platform} {
		owner.api.Do(http.MethodDelete, owner.path("sidecarsets/agent"), nil).View(t, http.StatusOK)
	}
	rig.Eventually(t, "an empty registration", func() error {
		if hooks := s.registration().Webhooks; len(hooks) > 0 {
			return fmt.Errorf("it has %d webhooks", len(hooks))
		}
		return nil
	})
	if item := s.list("pods/injected/sidecars")[0]; item.Reason != "NoSet" || !item.Injected {
		t.Errorf("after its set is gone, the pod is %+v", item)
	}
}

func TestAPodCostsTheWebhookNoCall(t *testing.T) {
	t.Parallel()
	// Every request of the server counts, so the cluster must have no other test's pods.
	r := rig.New(t)
	server, err := r.Serve()
	rig.Must(t, err)
	s := siteOn(t, r, server)
	s.put(plain("agent:v1"))
	s.awaitSet("the set", func(set *store.SidecarSet) bool { return set.Reason == "UpToDate" })
	begin := time.Now()
	const pods = 50
	for range pods {
		pod := s.pod("probe")
		rig.Must(t, s.Kube.Create(t.Context(), pod, client.DryRunAll))
		if len(pod.Spec.Containers) != 2 {
			t.Fatal("a pod got no sidecar")
		}
	}
	rig.Consistently(t, "no request but the cache's heartbeat", calm, func() error {
		for _, e := range s.Requests("tidegate") {
			if e.At.After(begin) && e.Resource != "" {
				return fmt.Errorf("there was %+v", e)
			}
		}
		return nil
	})
}

func expiringAuthority(t *testing.T) []byte {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Must(t, err)
	template := &x509.Certificate{
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
		NotAfter:              time.Now().AddDate(0, 0, 60),
	}
	template.Subject.CommonName = "expiring"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	rig.Must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	rig.Must(t, err)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})...)
}

func TestReplicasShareACertificateThatIsRotated(t *testing.T) {
	var addresses [2]string
	for i := range addresses {
		port, err := sandbox.FreePort()
		rig.Must(t, err)
		addresses[i] = fmt.Sprint("127.0.0.1:", port)
	}
	// The leader registers the address of the other replica, which then has to answer.
	s := ownSite(t, "--leader-elect", "--webhook-listen", addresses[0], "--webhook-url", "https://"+addresses[1])
	s.try(plain("agent:v1")).View(t, http.StatusCreated)
	s.awaitSet("the leader", func(set *store.SidecarSet) bool {
		return set.Reason == "UpToDate" && len(s.registration().Webhooks) > 0
	})
	_, err := s.Run("controller", "--webhook-listen", addresses[1])
	rig.Must(t, err)
	s.awaitInjection()

	var secret corev1.Secret
	rig.Must(t, s.Kube.Get(t.Context(), client.ObjectKey{Namespace: system, Name: "tidegate-webhook"}, &secret))
	secret.Data["authorities.pem"] = expiringAuthority(t)
	rig.Must(t, s.Kube.Update(t.Context(), &secret))
	rig.Eventually(t, "a second authority, while the first still signs", func() error {
		bundle, trusted := s.registration().Webhooks[0].ClientConfig.CABundle, x509.NewCertPool()
		trusted.AppendCertsFromPEM(bundle)
		stranger := &http.Client{
			Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: trusted}},
		}
		response, err := stranger.Post("https://"+addresses[1]+"/inject/guess", "application/json", nil)
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		n := bytes.Count(bundle, []byte("BEGIN CERTIFICATE"))
		issuer := response.TLS.PeerCertificates[0].Issuer.CommonName
		if n != 2 || issuer != "expiring" || response.StatusCode != http.StatusNotFound {
			return fmt.Errorf("%d authorities, signed by %s, and a stranger gets %s", n, issuer, response.Status)
		}
		return nil
	})
	s.awaitInjection()
}
