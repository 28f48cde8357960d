// Package member keeps the connections to member clusters, through which their objects are read, watched and written.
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
	mu             sync.Mutex
	registered     map[string]*registration
	stateListeners []func(cluster string)
	objectListener func(follower types.NamespacedName)
}

// registration is one cluster with one kubeconfig. The mutex of Members guards its state.
type registration struct {
	cluster    string
	kubeconfig []byte
	stop       context.CancelFunc
	state      State
}

// OnChange reports each cluster whose state changes.
func (m *Members) OnChange(listener func(cluster string)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stateListeners = append(m.stateListeners, listener)
}

// OnObject reports the follower of each object that changes in a member.
func (m *Members) OnObject(listener func(follower types.NamespacedName)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objectListener = listener
}

func (m *Members) notifyFollower(follower types.NamespacedName) {
	m.mu.Lock()
	listener := m.objectListener
	m.mu.Unlock()
	listener(follower)
}

// State returns a cluster's state.
func (m *Members) State(cluster string) State {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.registered[cluster]; r != nil {
		return r.state
	}
	return State{}
}

// Register keeps a cluster connected until ctx ends. It does nothing if the kubeconfig is the same as before.
func (m *Members) Register(ctx context.Context, cluster string, kubeconfig []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.registered[cluster]; old != nil {
		if bytes.Equal(old.kubeconfig, kubeconfig) {
			return
		}
		old.stop()
	}
	if m.registered == nil {
		m.registered = map[string]*registration{}
	}
	ctx, stop := context.WithCancel(ctx)
	r := &registration{cluster: cluster, kubeconfig: kubeconfig, stop: stop}
	m.registered[cluster] = r
	go m.stayConnected(ctx, r)
}

// Forget drops a cluster's connection.
func (m *Members) Forget(cluster string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.registered[cluster]; r != nil {
		r.stop()
		delete(m.registered, cluster)
	}
}

// stayConnected makes a new connection after every failure, so that no watch from before the failure is trusted.
func (m *Members) stayConnected(ctx context.Context, r *registration) {
	shared, server, err := clientsFor(r.kubeconfig)
	if err != nil {
		m.publish(r, State{Cause: causeKubeconfig, Trouble: fmt.Sprintf("The kubeconfig cannot be used: %v.", err)})
		return
	}
	var version string
	for pause := firstRetry; ; pause = min(2*pause, longestRetry) {
		connection := newConnection(ctx, shared, m.notifyFollower)
		err := connection.runHeartbeat(func(answer string) {
			version = answer
			pause = firstRetry
			m.publish(r, State{Connection: connection, Server: server, Version: version})
		})
		if ctx.Err() == nil {
			cause, trouble := diagnose(err)
			m.publish(r, State{Cause: cause, Trouble: trouble, Server: server, Version: version})
		}
		connection.close()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func clientsFor(kubeconfig []byte) (_ *clients, server string, _ error) {
	if len(kubeconfig) == 0 {
		return nil, "", errors.New("its Secret is missing, or has no key kubeconfig")
	}
	config, err := ParseKubeconfig(kubeconfig)
	if err != nil {
		return nil, "", err
	}
	shared, err := newClients(config)
	return shared, config.Host, err
}

// runHeartbeat probes the member until a probe fails, and returns that failure. It calls answered after each success.
func (c *Connection) runHeartbeat(answered func(version string)) error {
	for {
		version, err := c.probe()
		if err != nil {
			return err
		}
		answered(version)
		select {
		case <-time.After(heartbeat):
		case <-c.probeNow:
		case <-c.lifetime.Done():
		}
	}
}

func (m *Members) publish(r *registration, state State) {
	m.mu.Lock()
	changed := r.state != state
	r.state = state
	listeners := m.stateListeners
	m.mu.Unlock()
	if !changed {
		return
	}
	for _, listener := range listeners {
		listener(r.cluster)
	}
}
