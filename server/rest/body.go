package rest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"tidegate.dev/tidegate/internal/decode"
	"tidegate.dev/tidegate/internal/turn"
	"tidegate.dev/tidegate/server/service"
)

// MaxBodyBytes bounds a request's body.
const MaxBodyBytes = 1 << 20

// ReadBody returns a request's body as UTF-8. A large one waits for its turn first.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, *Problem) {
	body, err := readInTurn(r)
	switch {
	case errors.Is(err, errBodyTooLarge):
		discardBody(r)
		return nil, NewProblem(http.StatusRequestEntityTooLarge, err.Error())
	case errors.Is(err, turn.ErrBusy):
		discardBody(r)
		return nil, busy(w)
	case err != nil:
		return nil, NewProblem(http.StatusBadRequest, "the body could not be read: "+err.Error())
	}
	text, err := Text(body)
	if err != nil {
		return nil, NewProblem(http.StatusBadRequest, err.Error())
	}
	return text, nil
}

var errBodyTooLarge = errors.New("the body is over 1 MiB")

// readInTurn reads a small body at once. The rest of a large one is read after the subject's earlier large requests
// have ended, and it takes one of the server's places only when it has arrived, so a slow sender delays nobody else.
func readInTurn(r *http.Request) ([]byte, error) {
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), turn.SmallBytes)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(r.Body, turn.SmallBytes+1)); err != nil {
		return nil, err
	}
	if body.Len() <= turn.SmallBytes {
		return body.Bytes(), nil
	}
	own := turn.Of(r.Context())
	if err := own.WaitForSubject(r.Context()); err != nil {
		return nil, err
	}
	_, err := body.ReadFrom(io.LimitReader(r.Body, int64(MaxBodyBytes+1-body.Len())))
	if body.Len() > MaxBodyBytes {
		return nil, errBodyTooLarge
	}
	if err != nil {
		return nil, err
	}
	if err := own.Take(r.Context()); err != nil {
		return nil, err
	}
	return body.Bytes(), nil
}

// discardBody lets a client finish sending. Closing with data unread would reset the connection, and the client
// would lose the reply.
func discardBody(r *http.Request) {
	_, _ = io.CopyN(io.Discard, r.Body, 16*MaxBodyBytes)
}

func busy(w http.ResponseWriter) *Problem {
	w.Header().Set("Retry-After", "1")
	return NewProblem(http.StatusTooManyRequests, turn.ErrBusy.Error())
}

// Text returns a file's content as UTF-8. Windows tools save UTF-16, or start with a byte order mark.
func Text(body []byte) ([]byte, error) {
	text, err := decode.Text(body)
	if err != nil {
		return nil, fmt.Errorf("the body is %w", err)
	}
	return text, nil
}

// ToJSON reads JSON or YAML. curl -d calls anything a form, so text that is declared as neither is
// judged by its first character.
func ToJSON(body []byte, contentType string) ([]byte, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, nil
	}
	document, err := decode.Request.Document(body, formatOf(contentType))
	switch {
	case wasJoined(body, contentType, err):
		return nil, errors.New(
			"the body is not JSON, and curl -d takes the line ends out of a YAML file; send it with --data-binary",
		)
	case err != nil:
		return nil, fmt.Errorf("the body is %w", err)
	case document == nil:
		return nil, errors.New("the body holds only comments, or null")
	}
	return document, nil
}

func formatOf(contentType string) decode.Format {
	declared := strings.ToLower(contentType)
	switch {
	case strings.Contains(declared, "json"):
		return decode.JSON
	case strings.Contains(declared, "yaml"):
		return decode.YAML
	}
	return decode.Undeclared
}

// wasJoined recognises a YAML file that curl -d has made one line, given the error of reading it. Its first comment
// would swallow all that follows.
func wasJoined(body []byte, contentType string, err error) bool {
	if !strings.Contains(strings.ToLower(contentType), "form") || bytes.ContainsAny(body, "\r\n") {
		return false
	}
	if err == nil {
		return bytes.ContainsRune(body, '#') && decode.Request.CheckJSON(body) != nil
	}
	inBraces := bytes.HasPrefix(bytes.TrimSpace(body), []byte("{"))
	return !inBraces && !errors.Is(err, decode.ErrTooLarge)
}

// asJSON is the middleware that turns the body of every write into JSON.
func (a *api) asJSON(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		body, problem := readDocument(w, r)
		if problem != nil {
			problem.Write(w)
			return
		}
		body, problem = a.fitTo(a.operationOf(r), body)
		if problem != nil {
			problem.Write(w)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.ContentLength = int64(len(body))
		r.Header.Set("Content-Type", "application/json")
		next.ServeHTTP(w, r)
	})
}

// readDocument returns nil for an empty body.
func readDocument(w http.ResponseWriter, r *http.Request) ([]byte, *Problem) {
	text, problem := ReadBody(w, r)
	if problem != nil {
		return nil, problem
	}
	contentType := r.Header.Get("Content-Type")
	if formatOf(contentType) != decode.JSON && decode.MayExpand(text) {
		if err := turn.Of(r.Context()).Take(r.Context()); err != nil {
			return nil, busy(w)
		}
	}
	document, err := ToJSON(text, contentType)
	switch {
	case errors.Is(err, decode.ErrTooLarge):
		return nil, NewProblem(http.StatusRequestEntityTooLarge, err.Error())
	case err != nil:
		return nil, NewProblem(http.StatusBadRequest, err.Error())
	}
	return document, nil
}

// fitTo prepares a JSON body for huma, which judges every item of a list however long it is, and ignores a body that
// the operation does not take.
func (a *api) fitTo(operation *huma.Operation, body []byte) ([]byte, *Problem) {
	if body == nil {
		return nil, nil
	}
	value, err := parseKeepingNumbers(body)
	if err != nil {
		return nil, NewProblem(http.StatusBadRequest, "the body is not valid JSON: "+err.Error())
	}
	fields, _ := value.(map[string]any)
	if operation.RequestBody == nil {
		// Kubernetes takes dryRun in the body of a DELETE. Ignoring that here would delete for real.
		if value != nil && (fields == nil || len(fields) > 0) {
			return nil, NewProblem(http.StatusBadRequest, "this route takes no body; ?dryRun=true goes in the query")
		}
		return nil, nil
	}
	if _, misplaced := fields["dryRun"]; misplaced && operation.Method == http.MethodDelete {
		fault := service.FieldError{Path: "dryRun", Message: "the body cannot have it; ?dryRun=true goes in the query"}
		return nil, fieldsProblem(http.StatusBadRequest, fault)
	}
	if problem := checkCounts(fields); problem != nil {
		return nil, problem
	}
	return a.withNumbers(body, value, operation.RequestBody.Content["application/json"].Schema)
}
