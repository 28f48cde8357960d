package auth

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// concurrentAsks bounds the calls to issuers that are made for open streams.
const concurrentAsks = 4

var errRightsChanged = errors.New("the token's rights have changed; connect again")

// watcher is a stream that must end once its caller's token no longer gives what it gave.
type watcher struct {
	caller Caller
	end    func(cause error)
}

// watchers is a set, which costs a stream no goroutine.
type watchers struct {
	mu  sync.Mutex
	all map[*watcher]struct{}
}

// OnWithdrawn calls end, perhaps more than once, when the caller's token is withdrawn or the config gives it other
// rights. The cause is fit to show to the caller. Calling stop ends the watch.
func (c Caller) OnWithdrawn(end func(cause error)) (stop func()) {
	if c.verifier == nil {
		return func() {}
	}
	w := &watcher{caller: c, end: end}
	c.verifier.watchers.add(w)
	// A file may have changed since the token was verified. A later change finds the watcher in the set.
	w.judge(c.token)
	return func() { c.verifier.watchers.remove(w) }
}

// judge ends the stream unless the token gives the same as at its start.
func (w *watcher) judge(token *credential) {
	now, err := w.caller.verifier.judge(token)
	switch {
	case err != nil:
		w.end(err)
	case now.Subject != w.caller.Subject,
		!maps.Equal(now.Grants, w.caller.Grants),
		!slices.Equal(slices.Sorted(slices.Values(now.Groups)), slices.Sorted(slices.Values(w.caller.Groups))):
		w.end(errRightsChanged)
	}
}

// judgeAgain applies a changed file to the open streams.
func (v *Verifier) judgeAgain() {
	for _, w := range v.watchers.list() {
		w.judge(w.caller.token)
	}
}

// askAgain ends the streams of the opaque tokens that their issuer has revoked. An issuer that is down ends none.
func (v *Verifier) askAgain(ctx context.Context) {
	var asks errgroup.Group
	asks.SetLimit(concurrentAsks)
	for _, w := range v.watchers.list() {
		if w.caller.token.opaque == "" {
			continue
		}
		asks.Go(func() error {
			token, err := v.authenticate(ctx, w.caller.token.opaque)
			if err == nil {
				w.judge(token)
			} else if !errors.Is(err, ErrIssuerDown) {
				w.end(err)
			}
			return nil
		})
	}
	_ = asks.Wait() // None returns an error.
}

func (s *watchers) add(w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[*watcher]struct{}{}
	}
	s.all[w] = struct{}{}
}

func (s *watchers) remove(w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all, w)
}

func (s *watchers) list() []*watcher {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.all))
}
