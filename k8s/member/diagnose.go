package member

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The causes for which a member is unreachable.
const (
	causeKubeconfig  = "KubeconfigUnusable"
	causeCredential  = "CredentialRefused"
	causeCertificate = "CertificateUntrusted"
	causeHost        = "HostUnknown"
	causeRefused     = "ConnectionRefused"
	causeNoAnswer    = "NoAnswer"
	causeWrongAnswer = "UnexpectedAnswer"
)

// diagnose says why a heartbeat failed. It has fixed words: an error's own hold ports that change, and
// whatever the other side has sent, and every viewer of a placement reads them.
func diagnose(err error) (cause, trouble string) {
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, unnamed := errors.AsType[*net.DNSError](err)
	network, onNetwork := errors.AsType[*net.OpError](err)
	switch {
	case apierrors.IsUnauthorized(err):
		return causeCredential, "It refuses the kubeconfig's credentials, which are wrong, expired or withdrawn."
	case apierrors.IsForbidden(err):
		return causeCredential, "It refuses the kubeconfig's credentials the right to read its version."
	case answered:
		return causeWrongAnswer, fmt.Sprintf("It answers with HTTP status %d.", answer.Status().Code)
	case unverified:
		return causeCertificate, describeCertificate(err)
	case unnamed:
		return causeHost, "Its host name cannot be resolved."
	case errors.Is(err, syscall.ECONNREFUSED):
		return causeRefused, "It refuses the connection."
	case errors.Is(err, http.ErrSchemeMismatch):
		return causeWrongAnswer, "It answers with plain HTTP, not TLS."
	case onNetwork && network.Op == "remote error": // This is how crypto/tls reports the peer's alert.
		return causeWrongAnswer, "It ends the TLS handshake, as a proxy does that wants another client certificate."
	case onNetwork || errors.Is(err, context.DeadlineExceeded):
		return causeNoAnswer, "It does not answer."
	}
	return causeWrongAnswer, "It does not answer as Kubernetes would."
}

func describeCertificate(err error) string {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "Its certificate is not for the kubeconfig's address or tls-server-name."
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "Its certificate, or that of its authority, has expired or is not valid yet."
	}
	return "Its certificate is not signed by the kubeconfig's certificate authority."
}
