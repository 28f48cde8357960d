package rig

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// loadLimit ends a load that nothing else has ended.
	loadLimit = 5 * time.Minute
	// answerTimeout makes a failure of a request that hangs.
	answerTimeout = 10 * time.Second
	shownFailures = 10
)

// Answer is the outcome of one request through a gateway.
type Answer struct {
	Sent time.Time
	// Image is what the pod that answered runs. It is empty if Err is set.
	Image string
	Err   error
}

// Answers are in the order in which their requests were sent.
type Answers []Answer

// Caller sends requests to one URL of a gateway, one at a time on a connection that it keeps.
type Caller struct {
	url    string
	header http.Header
	client *http.Client
}

// NewCaller takes headers as pairs of name and value.
func NewCaller(t testing.TB, url string, headers ...string) *Caller {
	client := &http.Client{Timeout: answerTimeout, Transport: &http.Transport{}}
	t.Cleanup(client.CloseIdleConnections)
	c := &Caller{url: url, header: http.Header{}, client: client}
	for i := 0; i < len(headers); i += 2 {
		c.header.Set(headers[i], headers[i+1])
	}
	return c
}

// Call sends one request.
func (c *Caller) Call() Answer {
	answer := Answer{Sent: time.Now()}
	answer.Image, answer.Err = c.post()
	return answer
}

// post has a body, since Go's HTTP clients, a gateway's too, would silently repeat a GET whose connection was cut.
func (c *Caller) post() (image string, err error) {
	request, err := http.NewRequest(http.MethodPost, c.url, strings.NewReader("order"))
	if err != nil {
		return "", err
	}
	request.Header = c.header
	response, err := c.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(body)))
	}
	return string(body), nil
}

// Sample sends n requests without a pause. It stops at the first that fails.
func (c *Caller) Sample(n int) (answers Answers) {
	for range n {
		answer := c.Call()
		answers = append(answers, answer)
		if answer.Err != nil {
			break
		}
	}
	return answers
}

// Load is a steady stream of requests.
type Load struct {
	cancel context.CancelFunc
	ended  chan struct{}

	mu      sync.Mutex
	answers Answers
}

// Load sends a request at each interval, until Stop or the end of the test.
func (c *Caller) Load(t testing.TB, every time.Duration) *Load {
	ctx, cancel := context.WithCancel(t.Context())
	l := &Load{cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		limit := time.After(loadLimit)
		for ticks := time.Tick(every); ; {
			select {
			case <-ctx.Done():
				return
			case <-limit:
				l.add(Answer{Sent: time.Now(), Err: fmt.Errorf("the load has ended after %s", loadLimit)})
				return
			case <-ticks:
				l.add(c.Call())
			}
		}
	}()
	t.Cleanup(func() { l.Stop() })
	return l
}

func (l *Load) add(answer Answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answers = append(l.answers, answer)
}

// Answers returns those that have come so far.
func (l *Load) Answers() Answers {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.answers
}

// Stop returns every answer. It may be called again.
func (l *Load) Stop() Answers {
	l.cancel()
	<-l.ended
	return l.Answers()
}

// Since returns the answers to the requests that were sent after a time.
func (a Answers) Since(t time.Time) Answers {
	for len(a) > 0 && !a[0].Sent.After(t) {
		a = a[1:]
	}
	return a
}

// ByImage counts the requests that were answered.
func (a Answers) ByImage() map[string]int {
	counts := map[string]int{}
	for _, answer := range a {
		if answer.Err == nil {
			counts[answer.Image]++
		}
	}
	return counts
}

// LastTo returns when the last request was sent that an image answered, or the zero time.
func (a Answers) LastTo(image string) (sent time.Time) {
	for _, answer := range a {
		if answer.Image == image {
			sent = answer.Sent
		}
	}
	return sent
}

// Err returns nil if no request has failed, and else the first failures with their times and causes.
func (a Answers) Err() error {
	var failures []string
	for _, answer := range a {
		if answer.Err != nil {
			failures = append(failures, fmt.Sprint(answer.Sent.Format("15:04:05.000 "), answer.Err))
		}
	}
	if len(failures) == 0 {
		return nil
	}
	shown := strings.Join(failures[:min(len(failures), shownFailures)], "\n")
	return fmt.Errorf("%d of %d requests failed, first:\n%s", len(failures), len(a), shown)
}
