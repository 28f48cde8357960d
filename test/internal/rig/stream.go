package rig

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// Event is one Server-Sent Event, or one message of a GraphQL socket with its type as the name.
type Event struct{ Name, ID, Data string }

// Stream is an open stream of either kind. It is closed with the test.
type Stream struct {
	// Close drops the connection.
	Close func()

	t    testing.TB
	read func() (Event, error)
}

// Events opens a stream of Server-Sent Events. If that is refused, only the reply is set.
func (c *Client) Events(t testing.TB, path string, headers ...string) (*Stream, Reply) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+path, nil)
	Must(t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i+1 < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := httpClient.Transport.RoundTrip(request) //nolint:bodyclose // The context closes it.
	Must(t, err)
	reply := Reply{Status: response.StatusCode, Header: response.Header}
	if reply.Status != http.StatusOK {
		reply.Body, _ = io.ReadAll(response.Body)
		return nil, reply
	}
	lines := bufio.NewReader(response.Body)
	return &Stream{t: t, Close: cancel, read: func() (event Event, err error) {
		for err == nil && event.Data == "" {
			var line string
			line, err = lines.ReadString('\n')
			field, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			into := map[string]*string{"event": &event.Name, "id": &event.ID, "data": &event.Data}[field]
			if into != nil {
				*into = value
			}
		}
		return event, err
	}}, reply
}

// Follow opens a stream of Server-Sent Events that must be allowed.
func (c *Client) Follow(t testing.TB, path string, headers ...string) *Stream {
	t.Helper()
	stream, reply := c.Events(t, path, headers...)
	reply.Want(t, http.StatusOK)
	return stream
}

// Subscribe sends one operation over a WebSocket of its own.
func (c *Client) Subscribe(t testing.TB, operation string) *Stream {
	t.Helper()
	ctx := t.Context()
	options := &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}}
	conn, _, err := websocket.Dial(ctx, c.url+"/graphql", options) //nolint:bodyclose // The library does.
	Must(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	credentials := map[string]string{"Authorization": "Bearer " + c.token}
	Must(t, wsjson.Write(ctx, conn, map[string]any{"type": "connection_init", "payload": credentials}))
	subscribe := map[string]any{"type": "subscribe", "id": "1", "payload": map[string]string{"query": operation}}
	// If the server refuses the token, it may have closed the socket already. The first read then says so.
	_ = wsjson.Write(ctx, conn, subscribe)
	return &Stream{t: t, Close: func() { _ = conn.CloseNow() }, read: func() (Event, error) {
		for {
			var message struct {
				Type    string
				Payload json.RawMessage
			}
			if err := wsjson.Read(ctx, conn, &message); err != nil {
				return Event{}, err
			}
			switch {
			case message.Type == "ping":
				_ = wsjson.Write(ctx, conn, map[string]string{"type": "pong"})
			case message.Type != "connection_ack":
				return Event{Name: message.Type, Data: string(message.Payload)}, nil
			}
		}
	}}
}

// Next returns the next event. The end of the stream is one named closed, with the cause as its data.
func (s *Stream) Next() Event {
	forbidInsideConsistently(s.t, "an event")
	defer time.AfterFunc(patience, s.Close).Stop()
	event, err := s.read()
	if err != nil {
		return Event{Name: "closed", Data: err.Error()}
	}
	return event
}

// Until returns the first event whose name and data have all the words.
func (s *Stream) Until(words ...string) Event {
	s.t.Helper()
	for last := (Event{}); ; {
		event := s.Next()
		missing := func(word string) bool { return !strings.Contains(event.Name+" "+event.Data, word) }
		if !slices.ContainsFunc(words, missing) {
			return event
		}
		if event.Name == "closed" {
			s.t.Fatalf("the stream ended with %q before %q, after %+v", event.Data, words, last)
		}
		last = event
	}
}
