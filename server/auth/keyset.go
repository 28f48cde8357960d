package auth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/MicahParks/jwkset"
)

const maxKeySetBytes = 1 << 20

// keySetFilter is a transport that leaves only usable signing keys in an issuer's key set. The library
// refuses a whole set for one bad member of one key. No key would load then, or, on a refresh, a
// withdrawn one would go on working.
type keySetFilter struct {
	next http.RoundTripper
	log  *slog.Logger
	// logged has the last faults. A token with an unknown key id can cause a fetch every few seconds.
	logged atomic.Value
}

// RoundTrip fetches the key set, and filters it.
func (f *keySetFilter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	original := response.Body
	defer func() { _ = original.Close() }()
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := json.NewDecoder(io.LimitReader(original, maxKeySetBytes)).Decode(&set); err != nil {
		return nil, fmt.Errorf("it is not a JSON Web Key Set of up to 1 MiB: %w", err)
	}
	keys, faults := signingKeys(set.Keys)
	f.report(faults)
	filtered, err := json.Marshal(jwkset.JWKSMarshal{Keys: keys})
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(filtered))
	response.ContentLength = int64(len(filtered))
	return response, nil
}

func (f *keySetFilter) report(faults error) {
	text := fmt.Sprintf("%.2000v", faults)
	last := f.logged.Swap(text)
	if faults != nil && last != text {
		f.log.Warn("Some of the OIDC issuer's keys cannot be used", "error", text)
	}
}

// publicKey has the members of a key that bear on a signature. Certificates and their thumbprints do not:
// the key is trusted because the issuer serves it.
type publicKey struct {
	ID         string     `json:"kid"`
	Type       jwkset.KTY `json:"kty"`
	Algorithm  jwkset.ALG `json:"alg"`
	Use        string     `json:"use"`
	Operations []string   `json:"key_ops"`

	Curve    jwkset.CRV `json:"crv"`
	X        string     `json:"x"`
	Y        string     `json:"y"`
	Modulus  string     `json:"n"`
	Exponent string     `json:"e"`
	Private  string     `json:"d"`
}

// signingKeys returns the keys that may verify a token, and what is wrong with those that are broken.
// A key for another purpose is left out, and is no fault.
func signingKeys(entries []json.RawMessage) (keys []jwkset.JWKMarshal, faults error) {
	for i, entry := range entries {
		key, err := parseKey(entry)
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("keys[%d], with the kid %.100q: %w", i, key.ID, err))
		} else if key.isForSignatures() {
			keys = append(keys, key.marshal())
		}
	}
	return keys, faults
}

// parseKey validates only a key that is for signatures. With an error, it returns as much of the key as it has read.
func parseKey(entry json.RawMessage) (key publicKey, _ error) {
	if err := json.Unmarshal(entry, &key); err != nil {
		return key, err
	}
	if !key.isForSignatures() {
		return key, nil
	}
	return key, key.validate()
}

func (k *publicKey) isForSignatures() bool {
	return (k.Use == "" || k.Use == "sig") &&
		(len(k.Operations) == 0 || slices.Contains(k.Operations, "verify")) &&
		(k.Algorithm == "" || slices.Contains(issuerAlgorithms, string(k.Algorithm)))
}

func (k *publicKey) validate() error {
	if k.Private != "" || k.Type == jwkset.KtyOct {
		return errors.New("its secret is published, so anyone could sign with it")
	}
	_, err := jwkset.NewJWKFromMarshal(k.marshal(), jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
	return err
}

func (k *publicKey) marshal() jwkset.JWKMarshal {
	key := jwkset.JWKMarshal{KID: k.ID, KTY: k.Type, ALG: k.Algorithm}
	if k.Type == jwkset.KtyRSA {
		key.N, key.E = k.Modulus, k.Exponent
	} else {
		key.CRV, key.X, key.Y = k.Curve, k.X, k.Y
	}
	return key
}
