// Package signed posts JSON that is signed as Standard Webhooks lays down.
package signed

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	// minKeyBytes is the least that Standard Webhooks allows.
	minKeyBytes = 24
	makeSecret  = `make one with: echo "whsec_$(openssl rand -base64 32)" > FILE`
)

// Key signs. A nil one leaves the signature out.
type Key []byte

// Event is the envelope that Standard Webhooks recommends.
type Event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      any       `json:"data"`
}

// ParseKey reads the text of a key's file. It returns nil for none.
func ParseKey(secret []byte) (key Key, err error) {
	if len(secret) == 0 {
		return nil, nil
	}
	key = bytes.TrimSpace(bytes.TrimPrefix(secret, []byte("\uFEFF")))
	if encoded, ok := bytes.CutPrefix(key, []byte("whsec_")); ok {
		key, err = base64.StdEncoding.AppendDecode(nil, encoded)
		if err != nil {
			return nil, errors.New("what follows whsec_ is not base64; " + makeSecret)
		}
	}
	if len(key) < minKeyBytes {
		return nil, fmt.Errorf("the key has %d bytes and needs at least %d; %s", len(key), minKeyBytes, makeSecret)
	}
	return key, nil
}

// Post sends one message. Its errors do not quote the address.
func (k Key) Post(ctx context.Context, client *http.Client, address, id string, message any) (*http.Response, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, WithoutURL(err)
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "tidegate")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	if k != nil {
		mac := hmac.New(sha256.New, k)
		mac.Write(fmt.Appendf(nil, "%s.%s.%s", id, timestamp, body))
		request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	response, err := client.Do(request)
	return response, WithoutURL(err)
}

// WithoutURL drops the address from an error, because its user, path or query may be a credential.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// IsWebURL reports whether text is an http or https URL. It gives no cause,
// because the parser's own would repeat a password.
func IsWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "https" || parsed.Scheme == "http")
}
