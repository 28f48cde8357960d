// Package member talks to member clusters: their kubeconfigs, their reachability, and watches on them.
package member

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// heartbeat tells a quiet member from one that hangs, which a watch cannot.
	heartbeat    = 5 * time.Second
	probeTimeout = 5 * time.Second
	firstRetry   = 500 * time.Millisecond
	longestRetry = 30 * time.Second
)

// State is what is known of a member. It is the zero value until the first answer or failure.
type State struct {
	// Connection is nil while the member is unreachable, and Trouble then says why.
	Connection      *Connection
	Trouble         string
	Server, Version string
	// Cause is Trouble as one word, for programs.
	Cause string
}

// Members keeps a connection to each registered cluster. The zero value has none.
type Members struct {
	mu        sync.Mutex
	links     map[string]*link
	listeners []func(cluster string)
	followers func(types.NamespacedName)
}

type link struct {
	kubeconfig []byte
	stop       context.CancelFunc
	state      State
}

// OnChange reports each cluster whose state changes.
func (m *Members) OnChange(listener func(cluster string)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listeners = append(m.listeners, listener)
}

// OnObject reports the follower of each object that changes in a member.
func (m *Members) OnObject(listener func(follower types.NamespacedName)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.followers = listener
}

func (m *Members) touch(follower types.NamespacedName) {
	m.mu.Lock()
	listener := m.followers
	m.mu.Unlock()
	listener(follower)
}

// State returns a cluster's state.
func (m *Members) State(cluster string) State {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.links[cluster]; l != nil {
		return l.state
	}
	return State{}
}

// Register keeps a cluster connected until ctx ends. It does nothing if the kubeconfig is the same as before.
func (m *Members) Register(ctx context.Context, cluster string, kubeconfig []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.links[cluster]; old != nil && bytes.Equal(old.kubeconfig, kubeconfig) {
		return
	} else if old != nil {
		old.stop()
	} else if m.links == nil {
		m.links = map[string]*link{}
	}
	l := &link{kubeconfig: kubeconfig}
	ctx, l.stop = context.WithCancel(ctx)
	m.links[cluster] = l
	go m.keep(ctx, cluster, l)
}

// Forget drops a cluster's connection.
func (m *Members) Forget(cluster string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.links[cluster]; l != nil {
		l.stop()
		delete(m.links, cluster)
	}
}

// keep makes a new connection after every failure, so that no watch from before it is trusted.
func (m *Members) keep(ctx context.Context, cluster string, l *link) {
	config, err := ParseKubeconfig(l.kubeconfig)
	if len(l.kubeconfig) == 0 {
		err = errors.New("its Secret is missing, or has no key kubeconfig")
	}
	var way *route
	if err == nil {
		way, err = newRoute(config)
	}
	if err != nil {
		m.publish(
			cluster,
			l,
			State{Cause: causeKubeconfig, Trouble: fmt.Sprintf("The kubeconfig cannot be used: %v.", err)},
		)
		return
	}
	state := State{Server: config.Host}
	for pause := firstRetry; ; pause = min(2*pause, longestRetry) {
		connection := newConnection(ctx, way, m.touch)
		for state.Version, err = connection.probe(state.Version); err == nil; state.Version, err = connection.probe(state.Version) {
			state.Connection, state.Cause, state.Trouble = connection, "", ""
			pause = firstRetry
			m.publish(cluster, l, state)
			select {
			case <-time.After(heartbeat):
			case <-connection.doubt:
			case <-ctx.Done():
			}
		}
		if ctx.Err() == nil {
			state.Connection = nil
			state.Cause, state.Trouble = diagnose(err)
			m.publish(cluster, l, state)
		}
		connection.close()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (m *Members) publish(cluster string, l *link, state State) {
	m.mu.Lock()
	changed, listeners := l.state != state, m.listeners
	l.state = state
	m.mu.Unlock()
	for _, listener := range listeners {
		if changed {
			listener(cluster)
		}
	}
}
