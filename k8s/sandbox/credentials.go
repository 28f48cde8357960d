package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

const (
	caFile          = "ca.crt"
	servingCertFile = "apiserver.crt"
	servingKeyFile  = "apiserver.key"
	tokenKeyFile    = "service-account.key"
)

// authority signs one sandbox's certificates. Its key is never written down.
type authority struct {
	cert    *x509.Certificate
	certPEM []byte
	key     *ecdsa.PrivateKey
}

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	a := &authority{key: key, cert: &x509.Certificate{
		Subject: pkix.Name{CommonName: "tidegate-sandbox"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}}
	a.certPEM, err = a.sign(a.cert, key)
	return a, err
}

func (a *authority) sign(cert *x509.Certificate, key *ecdsa.PrivateKey) ([]byte, error) {
	cert.NotBefore, cert.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, cert, a.cert, key.Public(), a.key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}

func (a *authority) issue(cert *x509.Certificate) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	cert.KeyUsage = x509.KeyUsageDigitalSignature
	certPEM, err = a.sign(cert, key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, err
}

func (s *Sandbox) writeServerKeys() error {
	cert, key, err := s.ca.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "kube-apiserver"},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	if err != nil {
		return err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(s.dir.file(caFile), s.ca.certPEM, 0o600),
		os.WriteFile(s.dir.file(servingCertFile), cert, 0o600),
		os.WriteFile(s.dir.file(servingKeyFile), key, 0o600),
		os.WriteFile(s.dir.file(tokenKeyFile), tokenKey, 0o600),
	)
}

// identity makes an administrator named user, as a client configuration and as a kubeconfig file.
func (s *Sandbox) identity(user string) (config *rest.Config, path string, err error) {
	cert, key, err := s.ca.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: []string{"system:masters"}},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return nil, "", err
	}
	const name = "sandbox"
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: s.server, CertificateAuthorityData: s.ca.certPEM},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {ClientCertificateData: cert, ClientKeyData: key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user}},
		CurrentContext: name,
	})
	if err != nil {
		return nil, "", err
	}
	file, err := os.CreateTemp(s.dir.path, "kubeconfig-*")
	if err != nil {
		return nil, "", err
	}
	_, err = file.Write(text)
	return &rest.Config{
		Host:            s.server,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.ca.certPEM, CertData: cert, KeyData: key},
		QPS:             -1,
	}, file.Name(), errors.Join(err, file.Close())
}
