package kubelet

import (
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// socket is a port on which one instance of a container answers with its image.
type socket struct{ address, containerID, image string }

// sockets returns the TCP ports of the containers that run, ready or not.
func (r *podRun) sockets(pod *corev1.Pod, t *clock) (open []socket) {
	for i, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		c := &r.containers[i]
		// During a launch, the old instance is reported as running although it has stopped.
		if c.stage != stageRunning || (c.launch != nil && t.reached(c.launch.stoppedAt)) {
			continue
		}
		for _, port := range spec.Ports {
			if port.Protocol == corev1.ProtocolTCP {
				address := net.JoinHostPort(r.ip, strconv.Itoa(int(port.ContainerPort)))
				open = append(open, socket{address: address, containerID: c.id, image: c.image.spec})
			}
		}
	}
	return open
}

// podServers holds the HTTP servers of the pods, by their keys. A nil one has none.
type podServers struct {
	mu    sync.Mutex
	byPod map[string]map[socket]*http.Server
}

// set leaves a pod with just these sockets. Any other is closed with its connections, as when a process ends.
func (p *podServers) set(key string, sockets []socket) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keepOnly(key, sockets)
	for _, s := range sockets {
		if p.byPod[key][s] != nil {
			continue
		}
		server, err := serve(s)
		if err != nil {
			return err
		}
		if p.byPod[key] == nil {
			p.byPod[key] = map[socket]*http.Server{}
		}
		p.byPod[key][s] = server
	}
	return nil
}

func (p *podServers) close(key string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keepOnly(key, nil)
}

func (p *podServers) closeAll() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range p.byPod {
		p.keepOnly(key, nil)
	}
}

func (p *podServers) keepOnly(key string, sockets []socket) {
	for s, server := range p.byPod[key] {
		if !slices.Contains(sockets, s) {
			_ = server.Close() // It fails only for a listener that is closed already.
			delete(p.byPod[key], s)
		}
	}
	if len(p.byPod[key]) == 0 {
		delete(p.byPod, key)
	}
}

func serve(s socket) (*http.Server, error) {
	listener, err := net.Listen("tcp4", s.address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, s.image)
	})}
	go func() { _ = server.Serve(listener) }()
	return server, nil
}
