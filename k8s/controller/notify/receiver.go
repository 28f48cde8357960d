package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

const sendTimeout = 10 * time.Second

var attempts = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "tidegate_notifications_total",
	Help: "Attempts to deliver a notification, by result: delivered, failed (to be tried again) or refused.",
}, []string{"result"})

// Receiver is the webhook that is told.
type Receiver struct {
	url, dashboard string
	slack          bool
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
		return nil, errors.New("--dashboard-url is not a URL such as https://tidegate.example.com")
	case format != "json" && format != "slack":
		return nil, fmt.Errorf("--notify-format is %q; use json or slack", format)
	case format == "json" && key == nil:
		return nil, errors.New("notifications are signed, so --notify-url needs --notify-secret-file; " +
			`make one with: echo "whsec_$(openssl rand -base64 32)" > FILE`)
	}
	for _, result := range []string{"delivered", "failed", "refused"} {
		attempts.WithLabelValues(result) // An increase shows only in a series that was there before.
	}
	return &Receiver{
		url:       address,
		dashboard: strings.TrimSuffix(dashboard, "/"),
		slack:     format == "slack",
		key:       key,
		client: &http.Client{
			Timeout:       sendTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// send returns the least time until the next try, or 0 if there is to be none.
func (to *Receiver) send(ctx context.Context, r *v1alpha1.Rollout, news plan.News) (wait time.Duration, err error) {
	// Two clusters may share a receiver, and have the same news of the same name.
	response, err := to.key.Post(ctx, to.client, to.url, news.ID+"_"+string(r.UID), to.message(r, news))
	if err != nil {
		attempts.WithLabelValues("failed").Inc()
		return time.Second, err
	}
	_ = response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		attempts.WithLabelValues("delivered").Inc()
		return 0, nil
	case status == http.StatusBadRequest,
		status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity:
		// The fault is in this message, which must not hold up the next.
		attempts.WithLabelValues("refused").Inc()
	default:
		attempts.WithLabelValues("failed").Inc()
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 16)
		wait = time.Duration(max(seconds, 1)) * time.Second
	}
	return wait, fmt.Errorf("the receiver answers with the status %d", response.StatusCode)
}

// description is all that leaves the cluster. A patch and the templates stay out: they may hold env values.
type description struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	UID       string            `json:"uid"`
	Target    v1alpha1.Target   `json:"target"`
	Images    map[string]string `json:"images"`
	Batch     *int32            `json:"batch,omitempty"`
	Message   string            `json:"message"`
	Phase     v1alpha1.Phase    `json:"phase"`
	Reason    string            `json:"reason"`
	URL       string            `json:"url,omitempty"`
}

func (to *Receiver) message(r *v1alpha1.Rollout, news plan.News) any {
	d := description{
		Namespace: r.Namespace,
		Name:      r.Name,
		UID:       string(r.UID),
		Target:    r.Spec.Target,
		Images:    driver.RecordedChange(r).Images,
		Batch:     news.Batch,
		Message:   news.Message,
		Phase:     r.Status.Phase,
		Reason:    r.Status.Reason,
	}
	if to.dashboard != "" {
		d.URL = to.dashboard + "/rollouts/" + r.Namespace + "/" + r.Name
	}
	if to.slack {
		return forSlack(news.Type, d)
	}
	return signed.Event{Type: news.Type, Timestamp: news.At.UTC(), Data: d}
}

var (
	headlines = map[string]string{
		"rollout.waiting":      "is waiting",
		"rollout.batch_failed": "has a failed batch",
		"rollout.succeeded":    "has succeeded",
		"rollout.rolled_back":  "was rolled back",
		"rollout.failed":       "has failed",
	}
	// slackText keeps users' text from making a mention or a link.
	slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func forSlack(kind string, d description) any {
	change := []string{d.Target.String()}
	for _, container := range slices.Sorted(maps.Keys(d.Images)) {
		change = append(change, container+"="+d.Images[container])
	}
	headline := fmt.Sprintf("Rollout %s/%s %s (%s)", d.Namespace, d.Name, headlines[kind], strings.Join(change, ", "))
	text := headline + "\n" + d.Message + "\n" + d.URL
	return map[string]any{"text": slackText.Replace(strings.TrimSpace(text)), "mrkdwn": false}
}
