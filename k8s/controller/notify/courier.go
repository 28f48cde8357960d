package notify

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

// sendsPerReceiver is how many messages may be on their way to one receiver.
const sendsPerReceiver = 4

// The results of an attempt.
const (
	resultDelivered = "delivered"
	resultFailed    = "failed"
	resultRefused   = "refused"
)

// Policies have a counter of their own, so that a team's dead receiver sets off no alert of the server's operator.
var (
	attempts = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "tidegate_notifications_total",
		Help: "Attempts to deliver a notification, by result: delivered, failed (to be tried again) or refused.",
	}, []string{"result"})
	policyAttempts = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "tidegate_policy_notifications_total",
		Help: "Attempts to deliver a notification to a policy's receiver, by the same results.",
	}, []string{"result"})
)

// startCounting makes the series, since an increase shows only in one that was there before.
func startCounting(counter *prometheus.CounterVec) {
	for _, result := range []string{resultDelivered, resultFailed, resultRefused} {
		counter.WithLabelValues(result)
	}
}

// courier sends messages. Receivers share no limit, so one that hangs holds up only its own messages.
type courier struct {
	Options
	kube client.Reader
	// status is nil if there are no prefixes.
	status *policyStatus

	mu    sync.Mutex
	lanes map[destination]*lane
}

// lane limits the sends to one receiver. It lasts while any are under way or waiting.
type lane struct {
	slots chan struct{}
	users int
}

func newCourier(kube client.Reader, o Options, status *policyStatus) *courier {
	startCounting(policyAttempts)
	return &courier{Options: o, kube: kube, status: status, lanes: map[destination]*lane{}}
}

// deliver makes one attempt. It returns the least time until the next, or 0 if there is to be none.
func (c *courier) deliver(ctx context.Context, to *audience, r *v1alpha1.Rollout, news plan.News) (wait time.Duration) {
	release := c.acquire(to.destination)
	defer release()

	var err error
	counter := attempts
	log := slog.With("namespace", r.Namespace, "name", r.Name, "type", news.Type)
	if to.isServerWide() {
		wait, err = c.Receiver.send(ctx, r, news)
	} else {
		wait, err = c.sendForPolicies(ctx, to, r, news)
		counter = policyAttempts
		log = log.With("secret", to.secret.String())
	}
	switch {
	case err == nil:
		counter.WithLabelValues(resultDelivered).Inc()
		return 0
	case ctx.Err() != nil:
		return wait // The next leader sends it.
	case wait > 0:
		counter.WithLabelValues(resultFailed).Inc()
	default:
		counter.WithLabelValues(resultRefused).Inc()
	}
	log.WarnContext(ctx, "A notification failed", "willRetry", wait > 0, "error", err)
	return wait
}

// sendForPolicies also lets the policies' owners know what is wrong.
func (c *courier) sendForPolicies(
	ctx context.Context, to *audience, r *v1alpha1.Rollout, news plan.News,
) (wait time.Duration, err error) {
	readCtx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	receiver, err := readReceiver(readCtx, c.kube, c.Options, to.destination)
	c.status.noteRead(to, err == nil)
	if err != nil {
		return time.Second, err
	}
	wait, err = receiver.send(ctx, r, news)
	if err == nil || ctx.Err() != nil {
		return wait, err
	}
	if unanswered, ok := errors.AsType[*noAnswer](err); ok {
		err = unanswered.withoutAddress()
	}
	c.status.noteFailure(to, err)
	return wait, err
}

// acquire waits for a free slot of the destination's. Every send has a timeout, so one does come free.
func (c *courier) acquire(to destination) (release func()) {
	c.mu.Lock()
	l := c.lanes[to]
	if l == nil {
		l = &lane{slots: make(chan struct{}, sendsPerReceiver)}
		c.lanes[to] = l
	}
	l.users++
	c.mu.Unlock()

	l.slots <- struct{}{}
	return func() {
		<-l.slots
		c.mu.Lock()
		defer c.mu.Unlock()
		l.users--
		if l.users == 0 {
			delete(c.lanes, to)
		}
	}
}
