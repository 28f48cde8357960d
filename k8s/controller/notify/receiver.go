package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

const sendTimeout = 10 * time.Second

var errDashboardURL = errors.New("--dashboard-url is not a URL such as https://tidegate.example.com")

// Receiver is a webhook that is told.
type Receiver struct {
	url, dashboard string
	format         v1alpha1.NotificationFormat
	key            signed.Key
	client         *http.Client
}

// NewReceiver takes the values of the flags that its errors name. Secret is the text of the key's file.
func NewReceiver(address, format string, secret []byte, dashboard string) (*Receiver, error) {
	address = strings.TrimSpace(address) // A Secret that was made from a file ends with a line end.
	key, err := signed.ParseKey(secret)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--notify-secret-file: %w", err)
	case !signed.IsWebURL(address):
		return nil, errors.New("--notify-url is not a URL such as https://hooks.example.com/tidegate")
	case dashboard != "" && !signed.IsWebURL(dashboard):
		return nil, errDashboardURL
	case format != "json" && format != "slack":
		return nil, fmt.Errorf("--notify-format is %q; use json or slack", format)
	case format == "json" && key == nil:
		return nil, errors.New("notifications are signed, so --notify-url needs --notify-secret-file; " +
			`make one with: echo "whsec_$(openssl rand -base64 32)" > FILE`)
	}
	startCounting(attempts)
	return newReceiver(address, v1alpha1.NotificationFormat(format), key, dashboard), nil
}

func newReceiver(address string, format v1alpha1.NotificationFormat, key signed.Key, dashboard string) *Receiver {
	return &Receiver{
		url:       address,
		dashboard: strings.TrimSuffix(dashboard, "/"),
		format:    format,
		key:       key,
		client: &http.Client{
			Timeout:   sendTimeout,
			Transport: noRedirects{},
		},
	}
}

// noRedirects hides where a reply points to. A client's CheckRedirect would come too late: a Location that does not
// parse is quoted in an error before that, and it may repeat the address.
type noRedirects struct{}

func (noRedirects) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Header.Del("Location")
	}
	return response, err
}

// send returns the least time until the next try, or 0 if there is to be none.
func (to *Receiver) send(ctx context.Context, r *v1alpha1.Rollout, news plan.News) (wait time.Duration, err error) {
	// Two clusters may share a receiver, and have the same news of the same name.
	response, err := to.key.Post(ctx, to.client, to.url, news.ID+"_"+string(r.UID), to.message(r, news))
	if err != nil {
		return time.Second, &noAnswer{err}
	}
	_ = response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return 0, nil
	case status == http.StatusBadRequest,
		status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity:
		// The fault is in this message, which must not hold up the next.
	default:
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 16)
		wait = time.Duration(max(seconds, 1)) * time.Second
	}
	return wait, fmt.Errorf("the receiver answers with the status %d", response.StatusCode)
}

// noAnswer is a request that got no reply. Its cause may name the host.
type noAnswer struct{ cause error }

func (n *noAnswer) Error() string { return n.cause.Error() }

func (n *noAnswer) withoutAddress() error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](n.cause); ok {
		return errors.New("the receiver's certificate is not trusted")
	}
	if _, ok := errors.AsType[*net.DNSError](n.cause); ok {
		return errors.New("the receiver's host name cannot be resolved")
	}
	if failure, ok := errors.AsType[net.Error](n.cause); ok && failure.Timeout() {
		return fmt.Errorf("the receiver gives no answer within %s", sendTimeout)
	}
	return errors.New("the connection to the receiver fails")
}
