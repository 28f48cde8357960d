package rest

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	heartbeat = 10 * time.Second
	// writeTimeout is how long a client may take over one write before it is dropped.
	writeTimeout = 15 * time.Second

	eventsDescription = "Server-Sent Events. Each is named after a kind, " +
		"and its data is the view that GET gives. " +
		"The current state comes first, and ends with the event Synced. " +
		"The event Deleted names an object that is gone, and Error says why the stream ends."
)

// eventNames has the name of the events of each collection.
var eventNames = map[store.Collection]string{
	store.Rollouts:    "Rollout",
	store.Groups:      "RolloutGroup",
	store.Policies:    "RolloutPolicy",
	store.SidecarSets: "SidecarSet",
	store.Pools:       "StandbyPool",
	store.Clusters:    "Cluster",
	store.Placements:  "Placement",
	store.Bindings:    "Binding",
}

type (
	// Following selects what a stream sends.
	Following struct {
		Kind        string `query:"kind" enum:"Rollout,RolloutGroup,RolloutPolicy,SidecarSet,StandbyPool,Cluster,Placement,Binding" doc:"Only objects of this kind."`
		LastEventID string `header:"Last-Event-ID" doc:"The id of the last event of an earlier stream."`
	}
	eventsRequest struct {
		InNamespace
		Following
		Name string `query:"name" doc:"Only objects of this name, and the bindings of a placement of this name."`
	}
)

func (a *api) events() {
	operation := func(id, path, summary string) huma.Operation {
		op := operationsTagged("Streams")(id, http.MethodGet, path, summary)
		op.Description = eventsDescription
		op.Responses = map[string]*huma.Response{
			"200": {
				Description: "OK",
				Content: map[string]*huma.MediaType{
					"text/event-stream": {Schema: &huma.Schema{Type: huma.TypeString}},
				},
			},
		}
		return op
	}
	huma.Register(a.huma, operation("streamEvents", namespaced+"/events", "Follow a namespace"),
		func(ctx context.Context, r *eventsRequest) (*huma.StreamResponse, error) {
			return a.stream(ctx, service.Ref{Namespace: r.Namespace, Name: r.Name}, &r.Following)
		})
	huma.Register(a.huma, operation("streamAllEvents", root+"/events", "Follow every namespace that you may see"),
		func(ctx context.Context, r *Following) (*huma.StreamResponse, error) {
			return a.stream(ctx, service.Ref{}, r)
		})
}

// stream reads the opening state before it answers, so that a failure has its proper status.
func (a *api) stream(ctx context.Context, ref service.Ref, r *Following) (*huma.StreamResponse, error) {
	interest := service.Interest{Ref: ref, Resumed: r.LastEventID != ""}
	for collection, kind := range eventNames {
		if r.Kind == "" || r.Kind == kind {
			interest.Collections = append(interest.Collections, collection)
		}
	}
	stream, err := a.service.Stream(ctx, interest)
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	events, err := stream.Next(0)
	if err != nil {
		stream.Close()
		return nil, a.problem(ctx, err)
	}
	return &huma.StreamResponse{Body: func(call huma.Context) {
		defer stream.Close()
		_, w := humachi.Unwrap(call)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back.
		out := eventWriter{bufio.NewWriterSize(deadlineWriter{w}, 1024), http.NewResponseController(w)}
		out.sendOpening(events, r.LastEventID)
		a.follow(ctx, stream, out)
	}}, nil
}

// follow sends changes and heartbeats until the client has gone or the stream ends.
func (a *api) follow(ctx context.Context, stream *service.Stream, out eventWriter) {
	for {
		if err := out.flush(); err != nil {
			return
		}
		events, err := stream.Next(heartbeat)
		switch {
		case err != nil:
			problem, _ := json.Marshal(a.problem(ctx, err))
			out.printf("event: Error\ndata: %s\n\n", problem)
			_ = out.flush() // The stream ends either way.
			return
		case len(events) == 0:
			out.printf(": heartbeat\n\n")
		default:
			out.send(events)
		}
	}
}

// deadlineWriter gives each write its own deadline, so that a large state reaches a client that is slow but reads.
type deadlineWriter struct{ http.ResponseWriter }

func (d deadlineWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(d.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	return d.ResponseWriter.Write(p)
}

// eventWriter writes Server-Sent Events. Its buffer keeps the first error, which flush returns.
type eventWriter struct {
	buffer  *bufio.Writer
	control *http.ResponseController
}

func (e eventWriter) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(e.buffer, format, args...)
}

// sendOpening sends the current state and the event Synced. It leaves the state out if the id of the client's last
// event shows that the client has it already.
func (e eventWriter) sendOpening(events []service.Event, lastID string) {
	var state uint64
	if n := len(events); n > 0 {
		state = events[n-1].State
	}
	id := strconv.FormatUint(state, 16)
	if id != lastID {
		e.send(events)
	}
	e.printf("retry: 1000\nevent: Synced\nid: %s\ndata: {\"unchanged\":%t}\n\n", id, id == lastID)
}

func (e eventWriter) send(events []service.Event) {
	for _, event := range events {
		name := eventNames[event.Collection]
		data := event.JSON
		if event.Deleted {
			// These are names in Kubernetes, so Go quotes them as JSON would.
			parts := strings.Split(event.Key, "/")
			data = fmt.Sprintf(`"kind":%q,"namespace":%q,"name":%q`, name, parts[0], parts[1])
			if event.Collection == store.Bindings {
				data += fmt.Sprintf(`,"cluster":%q`, parts[2])
			}
			name, data = "Deleted", "{"+data+"}"
		}
		e.printf("event: %s\nid: %x\ndata: %s\n\n", name, event.State, data)
	}
}

// flush sends what is buffered. It then lifts the write deadline, at which HTTP/2 would end even an idle stream.
func (e eventWriter) flush() error {
	return cmp.Or(e.buffer.Flush(), e.control.Flush(), e.control.SetWriteDeadline(time.Time{}))
}
