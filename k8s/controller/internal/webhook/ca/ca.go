// Package ca is the certificate authority of the admission webhook, which replaces itself before it expires.
package ca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"time"
)

// A new authority is trusted for two months before any replica signs with it, so no replica and no
// kube-apiserver has to learn of it in time.
const (
	day           = 24 * time.Hour
	authorityLife = 365 * day
	renewBefore   = 90 * day
	retireBefore  = 30 * day
	clockSkew     = time.Hour
)

// Authority is a certificate with its key.
type Authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// Authorities are in order of age, the oldest first.
type Authorities []Authority

// Parse reads certificates that are each followed by their key, and passes over anything else.
func Parse(text []byte) Authorities {
	var all Authorities
	var certificate *x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificate, _ = x509.ParseCertificate(block.Bytes)
			continue
		}
		key, err := x509.ParseECPrivateKey(block.Bytes)
		if err == nil && certificate != nil && key.PublicKey.Equal(certificate.PublicKey) {
			all = append(all, Authority{certificate, key})
		}
	}
	return all
}

// EncodeWithKeys returns the text that Parse reads.
func (all Authorities) EncodeWithKeys() []byte {
	var text []byte
	for _, a := range all {
		key, _ := x509.MarshalECPrivateKey(a.key) // It fails only for an unknown curve.
		text = append(text, a.certificatePEM()...)
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})...)
	}
	return text
}

// Bundle returns only the certificates, for a client to trust.
func (all Authorities) Bundle() []byte {
	var text []byte
	for _, a := range all {
		text = append(text, a.certificatePEM()...)
	}
	return text
}

// Rotated drops the expired authorities, and adds one if the newest is near its end.
func (all Authorities) Rotated(now time.Time) (Authorities, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(a Authority) bool { return now.After(a.certificate.NotAfter) })
	if len(all) > 0 && now.Add(renewBefore).Before(all[len(all)-1].certificate.NotAfter) {
		return all, nil
	}
	fresh, err := issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "tidegate webhook " + now.UTC().Format(time.RFC3339)},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(authorityLife),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return nil, err
	}
	return append(all, fresh), nil
}

// Signer returns the oldest authority that is not about to expire, or else the newest.
func (all Authorities) Signer(now time.Time) (*Authority, error) {
	for i := range all {
		if i == len(all)-1 || now.Add(retireBefore).Before(all[i].certificate.NotAfter) {
			return &all[i], nil
		}
	}
	return nil, errors.New("the leader has yet to make the webhook's certificate authority")
}

// Equal reports whether both have the same certificate.
func (a *Authority) Equal(other *Authority) bool { return a.certificate.Equal(other.certificate) }

// ServingCertificate makes a new key, and a certificate for a host name or an IP address.
func (a *Authority) ServingCertificate(host string) (*tls.Certificate, error) {
	template := &x509.Certificate{
		NotBefore:   a.certificate.NotBefore,
		NotAfter:    a.certificate.NotAfter,
		Subject:     pkix.Name{CommonName: "tidegate"},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	leaf, err := issue(template, a)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{leaf.certificate.Raw}, PrivateKey: leaf.key}, nil
}

func (a *Authority) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
}

// issue makes a key and its certificate, which signs itself if signer is nil.
func issue(template *x509.Certificate, signer *Authority) (Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Authority{}, err
	}
	if signer == nil {
		signer = &Authority{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.certificate, &key.PublicKey, signer.key)
	if err != nil {
		return Authority{}, err
	}
	certificate, err := x509.ParseCertificate(der)
	return Authority{certificate, key}, err
}
