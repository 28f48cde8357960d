package webhook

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

type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// authorities are in order of age, the oldest first.
type authorities []authority

// parseAuthorities reads certificates that are each followed by their key, and passes over anything else.
func parseAuthorities(text []byte) (all authorities) {
	var certificate *x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificate, _ = x509.ParseCertificate(block.Bytes)
		} else if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil && certificate != nil && key.PublicKey.Equal(certificate.PublicKey) {
			all = append(all, authority{certificate, key})
		}
	}
	return all
}

func (all authorities) encode(withKeys bool) (text []byte) {
	for _, a := range all {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})...)
		if withKeys {
			key, _ := x509.MarshalECPrivateKey(a.key) // It fails only for an unknown curve.
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})...)
		}
	}
	return text
}

// rotated drops the expired authorities, and adds one if the newest is near its end.
func (all authorities) rotated(now time.Time) (authorities, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(a authority) bool { return now.After(a.certificate.NotAfter) })
	if len(all) > 0 && now.Add(renewBefore).Before(all[len(all)-1].certificate.NotAfter) {
		return all, nil
	}
	fresh, err := issue(&x509.Certificate{
		Subject: pkix.Name{
			CommonName: "tidegate webhook " + now.UTC().Format(time.RFC3339),
		},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(authorityLife),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil)
	return append(all, fresh), err
}

// signer is the oldest authority that is not about to expire.
func (all authorities) signer(now time.Time) (*authority, error) {
	for i := range all {
		if i == len(all)-1 || now.Add(retireBefore).Before(all[i].certificate.NotAfter) {
			return &all[i], nil
		}
	}
	return nil, errors.New("the leader has yet to make the webhook's certificate authority")
}

func (a *authority) serve(host string) (*tls.Certificate, error) {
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

// issue makes a key and its certificate, which signs itself if by is nil.
func issue(template *x509.Certificate, by *authority) (issued authority, err error) {
	if issued.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return issued, err
	}
	if by == nil {
		by = &authority{template, issued.key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, by.certificate, &issued.key.PublicKey, by.key)
	if err == nil {
		issued.certificate, err = x509.ParseCertificate(der)
	}
	return issued, err
}
