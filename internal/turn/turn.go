// Package turn makes the requests that need much memory go a few at a time. A body of 1 MiB can take a hundred times
// that while it is parsed and judged, and the rate limit lets hundreds come at once. Ordinary requests take no turn, so
// nothing here can delay an abort.
package turn

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// SmallBytes is the most that a request may have without taking a turn.
	SmallBytes = 4 << 10

	// places is how many turns run at once. Each subject has at most one, so no subject can shut the others out.
	places = 2
	// maxHold is how long a turn keeps its place. By then the request is parsed, and only waits for others.
	maxHold = 15 * time.Second
)

// ErrBusy means that a request has not got its turn in time.
var ErrBusy = errors.New("the server is busy with other large requests; wait a moment, and send this one again")

// Queue hands out the turns of one server.
type Queue struct {
	places chan struct{}

	mu       sync.Mutex
	subjects map[string]*lane
}

// lane is one subject's queue. It is dropped when no turn uses it.
type lane struct {
	// front is a semaphore of one slot, which the turn at the front of the lane holds.
	front chan struct{}
	// users counts the turns that hold or wait for it.
	users int
}

// NewQueue returns an empty queue.
func NewQueue() *Queue {
	return &Queue{places: make(chan struct{}, places), subjects: map[string]*lane{}}
}

// Turn is one request's claim on the queue, which costs nothing until it is used. A nil Turn never waits.
type Turn struct {
	queue    *Queue
	subject  string
	patience time.Duration

	mu                    sync.Mutex
	leaveLane, leavePlace func()
}

// For returns a turn that gives up after waiting for patience. Its request must call End.
func (q *Queue) For(subject string, patience time.Duration) *Turn {
	return &Turn{queue: q, subject: subject, patience: patience}
}

// Another returns a new turn of the same subject, for the next message on a connection.
func (t *Turn) Another(patience time.Duration) *Turn {
	if t == nil {
		return nil
	}
	return t.queue.For(t.subject, patience)
}

// WaitForSubject waits until the subject's earlier turns have ended. A request does that before it reads a large
// body, and takes a place only afterwards, so that a slow sender delays nobody else.
func (t *Turn) WaitForSubject(ctx context.Context) error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.leaveLane != nil {
		return nil
	}
	own := t.queue.join(t.subject)
	if err := t.wait(ctx, own.front); err != nil {
		t.queue.leave(t.subject)
		return err
	}
	t.leaveLane = func() {
		<-own.front
		t.queue.leave(t.subject)
	}
	return nil
}

// Take waits for a place, unless the turn has one.
func (t *Turn) Take(ctx context.Context) error {
	if t == nil {
		return nil
	}
	if err := t.WaitForSubject(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.leavePlace != nil {
		return nil
	}
	if err := t.wait(ctx, t.queue.places); err != nil {
		return err
	}
	free := sync.OnceFunc(func() { <-t.queue.places })
	timer := time.AfterFunc(maxHold, free)
	t.leavePlace = func() {
		timer.Stop()
		free()
	}
	return nil
}

// End gives back what the turn has taken. It is safe to repeat.
func (t *Turn) End() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.leavePlace != nil {
		t.leavePlace()
	}
	if t.leaveLane != nil {
		t.leaveLane()
	}
	t.leavePlace, t.leaveLane = nil, nil
}

// wait takes a slot of a semaphore, or gives up after the turn's patience.
func (t *Turn) wait(ctx context.Context, semaphore chan<- struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	select {
	case semaphore <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ErrBusy
	}
}

func (q *Queue) join(subject string) *lane {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.subjects[subject] == nil {
		q.subjects[subject] = &lane{front: make(chan struct{}, 1)}
	}
	q.subjects[subject].users++
	return q.subjects[subject]
}

func (q *Queue) leave(subject string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.subjects[subject].users--
	if q.subjects[subject].users == 0 {
		delete(q.subjects, subject)
	}
}

type contextKey struct{}

// With returns a context that carries a request's turn.
func With(ctx context.Context, t *Turn) context.Context {
	return context.WithValue(ctx, contextKey{}, t)
}

// Of returns the context's turn, or nil.
func Of(ctx context.Context) *Turn {
	t, _ := ctx.Value(contextKey{}).(*Turn)
	return t
}
