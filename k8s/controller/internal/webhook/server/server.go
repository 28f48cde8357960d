package webhook

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/k8s/internal/admitted"
)

const drainTimeout = 5 * time.Second

// server answers for pods from the cache alone, so a pod costs no call to Kubernetes.
type server struct {
	Options
	cache client.Reader
	// kube is for dry runs of rollouts.
	kube client.Client

	mu          sync.Mutex
	signedBy    *authority
	certificate *tls.Certificate
}

// NeedLeaderElection is for the manager: every replica serves.
func (s *server) NeedLeaderElection() bool { return false }

func (s *server) Start(ctx context.Context) error {
	web := &http.Server{Handler: http.HandlerFunc(s.route), ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		TLSConfig: &tls.Config{GetCertificate: s.getCertificate, MinVersion: tls.VersionTLS12}}
	failed := make(chan error, 1)
	go func() { failed <- web.ServeTLS(s.Listener, "", "") }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	return web.Shutdown(drain)
}

// getCertificate signs one for this replica's own key. Only the authority is shared.
func (s *server) getCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	var secret corev1.Secret
	if err := s.cache.Get(hello.Context(), s.secret(), &secret); err != nil {
		return nil, err
	}
	signer, err := parseAuthorities(secret.Data[keyAuthorities]).signer(time.Now())
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.certificate == nil || !s.signedBy.certificate.Equal(signer.certificate) {
		s.signedBy = signer
		s.certificate, err = signer.serve(s.host())
	}
	return s.certificate, err
}

// route checks the token in the path, which only the registration has. An answer holds a set's env
// values, so whoever merely reaches the port must get none.
func (s *server) route(w http.ResponseWriter, r *http.Request) {
	_, rest, _ := strings.Cut(r.URL.Path, "/inject/")
	token, platformSet, _ := strings.Cut(rest, "/")
	var secret corev1.Secret
	if err := s.cache.Get(r.Context(), s.secret(), &secret); err != nil || token == "" ||
		subtle.ConstantTimeCompare([]byte(token), []byte(strings.ToLower(string(secret.Data[keyToken])))) != 1 {
		http.NotFound(w, r)
		return
	}
	(&admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if request.Resource.Resource == rolloutsResource {
			return s.tryRollout(ctx, &request)
		}
		if patch := admitted.TrialPatch(&request.AdmissionRequest); patch != nil {
			return admission.Patched("", patch...)
		}
		return s.inject(ctx, &request, platformSet)
	}), RecoverPanic: new(false)}).ServeHTTP(
		w,
		r,
	)
}
