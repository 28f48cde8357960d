package graph

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"

	"tidegate.dev/tidegate/internal/decode"
	"tidegate.dev/tidegate/internal/turn"
	"tidegate.dev/tidegate/server/service"
)

const (
	initTimeout = 10 * time.Second
	// pingInterval also drops a client that has stopped reading: it has twice that to answer.
	pingInterval = 10 * time.Second
	// reasonBytes is what fits in a close frame.
	reasonBytes = 123

	// firstMessageBytes is all that a stranger may send, as in the headers of a POST.
	firstMessageBytes = 64 << 10
	messageBytes      = 1 << 20
	// turnPatience is short, because a socket's message is already in memory while it waits.
	turnPatience = 2 * time.Second
	// closeBadMessage is graphql-transport-ws's code for an invalid message. Clients do not connect again after it.
	closeBadMessage = 4400
)

// closeCodes makes graphql-ws clients connect again, with a fresh token, in each of these cases.
var closeCodes = map[service.Code]int{
	service.Unauthenticated: 4403,
	service.RateLimited:     int(websocket.StatusTryAgainLater),
	service.Unavailable:     int(websocket.StatusTryAgainLater),
}

// Sockets is what WebSockets need. Their token comes in the first message, after the router has let them pass.
type Sockets struct {
	// Authenticate returns a context with the caller that the value of an Authorization header names.
	Authenticate func(ctx context.Context, header string) (context.Context, error)
	// Origins lists the sites, beside our own, whose pages may connect.
	Origins []string
}

// socketKey marks the context of an operation that came over a WebSocket.
type socketKey struct{}

// socket is one connection. It closes with the reason why its context ended, where gqlgen would say "terminated".
type socket struct {
	socketConn
	accept transport.CoderWebsocketImplementation
	// ctx has the caller once the first message has been accepted. Its cause says why the socket must close.
	ctx context.Context
	// turn is that of the last message, until an operation claims it.
	turn *turn.Turn
}

type socketConn interface {
	transport.WebsocketConn
	transport.WebsocketReadLimiter
	transport.WebsocketReadDeadliner
}

func (s *socket) Accept(
	w http.ResponseWriter, r *http.Request, o transport.WebsocketAcceptOptions,
) (transport.WebsocketConn, error) {
	conn, err := s.accept.Accept(w, r, o)
	s.socketConn, _ = conn.(socketConn)
	return s, err
}

// NextReader checks a message as the router does the body of a POST.
func (s *socket) NextReader() (int, io.Reader, error) {
	// Until the first message has brought a token, there is no turn to take.
	var own *turn.Turn
	if first := turn.Of(s.ctx); first != nil {
		s.turn.End()
		own = first.Another(turnPatience)
		s.turn = own
	}
	kind, reader, err := s.socketConn.NextReader()
	if err != nil {
		return kind, nil, err
	}
	var message bytes.Buffer
	if _, err := io.Copy(&message, reader); err != nil {
		return kind, nil, err
	}
	if message.Len() > turn.SmallBytes {
		if err := own.Take(s.ctx); err != nil {
			reason := string(service.RateLimited) + ": " + err.Error()
			return kind, nil, errors.Join(err, s.WriteClose(closeCodes[service.RateLimited], reason))
		}
	}
	if err := decode.Request.CheckJSON(message.Bytes()); err != nil {
		return kind, nil, errors.Join(err, s.WriteClose(closeBadMessage, "the message is "+err.Error()))
	}
	return kind, &message, nil
}

// claimTurn hands the last message's turn to its operation, which outlasts the next read.
func (s *socket) claimTurn() *turn.Turn {
	claimed := s.turn
	s.turn = nil
	return claimed
}

func (s *socket) WriteClose(code int, reason string) error {
	if refusal, ok := errors.AsType[*service.Error](context.Cause(s.ctx)); ok {
		code = closeCodes[refusal.Code]
		reason = string(refusal.Code) + ": " + refusal.Message
	}
	return s.socketConn.WriteClose(code, strings.ToValidUTF8(reason[:min(len(reason), reasonBytes)], ""))
}

// socketTransport is gqlgen's WebSocket transport, with a token and a place among the open streams.
type socketTransport struct {
	transport.Websocket
	Sockets
	service *service.Service
}

func (t socketTransport) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	ctx, refuse := context.WithCancelCause(context.WithValue(r.Context(), socketKey{}, true))
	s := &socket{
		ctx: ctx,
		accept: transport.CoderWebsocketImplementation{
			AcceptOptions: websocket.AcceptOptions{OriginPatterns: t.Origins},
		},
	}
	release := func() {}
	onInit := func(ctx context.Context, first transport.InitPayload) (context.Context, *transport.InitPayload, error) {
		admitted, releaseStream, err := t.admit(ctx, authorization(first, r))
		if err != nil {
			refuse(err)
			return ctx, nil, err
		}
		s.ctx = admitted
		release = releaseStream
		s.SetReadLimit(messageBytes)
		return admitted, nil, nil
	}
	connection := transport.Websocket{
		Implementation:   s,
		InitTimeout:      initTimeout,
		PingPongInterval: pingInterval,
		PayloadReadLimit: new(int64(firstMessageBytes)),
		InitFunc:         onInit,
	}
	connection.Do(w, r.WithContext(ctx), turnExecutor{executor, s.claimTurn})

	s.turn.End()
	refuse(nil)
	release()
	if s.socketConn != nil {
		_ = s.Close() // gqlgen leaves it open after a first message that it cannot read.
	}
}

// admit checks a socket's token and rate, and counts it among its subject's open streams until release is called.
func (t socketTransport) admit(ctx context.Context, header string) (_ context.Context, release func(), _ error) {
	ctx, err := t.Authenticate(ctx, header)
	if err != nil {
		return nil, nil, err
	}
	if err := t.service.Admit(ctx); err != nil {
		return nil, nil, err
	}
	return t.service.Hold(ctx)
}

// authorization takes the token as each of the usual clients sends it.
func authorization(payload transport.InitPayload, r *http.Request) string {
	headers, _ := payload["headers"].(map[string]any)
	value := cmp.Or(payload.Authorization(), transport.InitPayload(headers).Authorization(), payload.GetString("token"),
		r.Header.Get("Authorization"))
	if value != "" && !strings.Contains(value, " ") {
		return "Bearer " + value
	}
	return value
}
