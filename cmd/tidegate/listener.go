package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

const (
	headerTimeout = 10 * time.Second
	readTimeout   = 30 * time.Second
	// writeTimeout runs from the end of the headers. Streams and waits set their own.
	writeTimeout   = 2 * time.Minute
	idleTimeout    = 2 * time.Minute
	drainTimeout   = 20 * time.Second
	maxHeaderBytes = 64 << 10
)

// listener is an open port that is not served yet.
type listener struct {
	net.Listener
	tls *tls.Config
}

func listen(ctx context.Context, flag, address string) (*listener, error) {
	open, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return &listener{Listener: open}, nil
}

// useTLS makes the listener serve TLS, with a certificate that is read again whenever its files change.
func (l *listener) useTLS(ctx context.Context, certFile, keyFile string) error {
	files, err := certwatcher.New(certFile, keyFile)
	if err != nil {
		return fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	go func() {
		if err := files.Start(ctx); err != nil {
			slog.Warn("A renewed certificate will need a restart", "error", err)
		}
	}()
	l.tls = &tls.Config{GetCertificate: files.GetCertificate, MinVersion: tls.VersionTLS12}
	return nil
}

// serve returns once ctx has ended and the requests in flight are answered.
func (l *listener) serve(ctx context.Context, handler http.Handler) error {
	// Shutdown does not wait for a WebSocket, which has yet to tell its client why it closes.
	var handlers sync.WaitGroup
	counted := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers.Add(1)
		defer handlers.Done()
		handler.ServeHTTP(w, r)
	})
	web := &http.Server{
		Handler:           counted,
		TLSConfig:         l.tls,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
	}
	failed := make(chan error, 1)
	go func() {
		if l.tls != nil {
			failed <- web.ServeTLS(l, "", "")
		} else {
			failed <- web.Serve(l)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := web.Shutdown(drain); err != nil {
		return fmt.Errorf("requests were still open after %s: %w", drainTimeout, err)
	}
	go func() {
		handlers.Wait()
		cancel()
	}()
	<-drain.Done()
	return nil
}
