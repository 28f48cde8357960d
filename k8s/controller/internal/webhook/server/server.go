// Package server answers kube-apiserver's admission requests: for new pods, for Rollouts and policies, and for updates
// of workloads that a policy guards and of borrowed routes.
package server

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/ca"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
	"tidegate.dev/tidegate/k8s/internal/admitted"
)

const drainTimeout = 5 * time.Second

// Server answers for pods and workloads from the cache alone, so they cost no call to Kubernetes.
type Server struct {
	endpoint endpoint.Endpoint
	listener net.Listener
	cache    client.Reader
	// kube is for dry runs of rollouts, and for what a rule needs to know beyond the cache.
	kube client.Client

	mu          sync.Mutex
	signedBy    *ca.Authority
	certificate *tls.Certificate
}

// New returns a Server for a manager to run. Kube must have no cache.
func New(at endpoint.Endpoint, listener net.Listener, cache client.Reader, kube client.Client) *Server {
	return &Server{endpoint: at, listener: listener, cache: cache, kube: kube}
}

// NeedLeaderElection is for the manager: every replica serves.
func (s *Server) NeedLeaderElection() bool { return false }

// Start serves until ctx ends, and then lets the requests in flight finish.
func (s *Server) Start(ctx context.Context) error {
	web := &http.Server{
		Handler:     http.HandlerFunc(s.serveHTTP),
		ReadTimeout: 30 * time.Second,
		IdleTimeout: 2 * time.Minute,
		TLSConfig:   &tls.Config{GetCertificate: s.getCertificate, MinVersion: tls.VersionTLS12},
	}
	failed := make(chan error, 1)
	go func() { failed <- web.ServeTLS(s.listener, "", "") }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	return web.Shutdown(drain)
}

// getCertificate signs a certificate for this replica's own key. Only the authority is shared between replicas.
func (s *Server) getCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	var secret corev1.Secret
	if err := s.cache.Get(hello.Context(), s.endpoint.SecretKey(), &secret); err != nil {
		return nil, err
	}
	signer, err := ca.Parse(secret.Data[endpoint.KeyAuthorities]).Signer(time.Now())
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.certificate == nil || !s.signedBy.Equal(signer) {
		s.signedBy = signer
		s.certificate, err = signer.ServingCertificate(s.endpoint.Host())
	}
	return s.certificate, err
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	token, call := endpoint.ParsePath(r.URL.Path)
	if !s.accepts(r.Context(), token) {
		http.NotFound(w, r)
		return
	}
	admit := func(ctx context.Context, request admission.Request) admission.Response {
		return s.admit(ctx, &request, call)
	}
	hook := &admission.Webhook{Handler: admission.HandlerFunc(admit), RecoverPanic: new(false)}
	hook.ServeHTTP(w, r)
}

// accepts checks the token in a request's path, which only the registration has. An answer holds a set's env
// values, so whoever merely reaches the port must get none.
func (s *Server) accepts(ctx context.Context, token string) bool {
	var secret corev1.Secret
	if err := s.cache.Get(ctx, s.endpoint.SecretKey(), &secret); err != nil {
		return false
	}
	return token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(endpoint.Token(&secret))) == 1
}

func (s *Server) admit(ctx context.Context, request *admission.Request, call endpoint.Call) admission.Response {
	isRollout := request.Resource.Resource == endpoint.RolloutsResource
	isGroup := request.Resource.Resource == endpoint.GroupsResource
	d, isWorkload := drivers.WorkloadOf(v1alpha1.TargetKind(request.Kind.Kind))
	switch {
	case isRollout && call.ForRules:
		return s.holdRolloutToRules(ctx, request, call.PlatformName)
	case isRollout:
		return s.admitRollout(ctx, request)
	case isGroup && call.ForRules:
		return s.holdGroupToRules(ctx, request, call.PlatformName)
	case isGroup:
		return s.tryGroup(ctx, request)
	case gateway.NewRoute(request.Kind.Kind) != nil:
		return admitRoute(request)
	case isWorkload && call.AsksForLastCall:
		return askForLastCall(request, d)
	case isWorkload && call.ForRules:
		return s.holdWorkloadToRules(ctx, request, d, call.PlatformName)
	case isWorkload:
		return s.admitWorkload(ctx, request, d, call.PlatformName)
	case request.Resource.Resource == endpoint.PoliciesResource:
		return admitPolicy(request)
	case request.Resource.Resource == endpoint.ProbesResource:
		return admission.Denied("this dry run only shows that the registration is loaded")
	}
	if patch := admitted.TrialPatch(&request.AdmissionRequest); patch != nil {
		return admission.Patched("", patch...)
	}
	return s.inject(ctx, request, call.PlatformName)
}
