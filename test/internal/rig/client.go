package rig

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
)

// httpClient reuses no connection, since one to a killed server would fail the first request after its restart.
var httpClient = &http.Client{
	Timeout:   patience,
	Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
}

// Client calls one server with one token.
type Client struct{ url, token string }

// As returns a client that sends the token, or none if it is empty.
func (s *Server) As(token string) *Client { return &Client{url: s.URL, token: token} }

// Reply is a whole response. If none came, Status is 0 and Body holds the error.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// String returns the status and the body, for a failure's message.
func (r Reply) String() string { return fmt.Sprintf("%d %s", r.Status, bytes.TrimSpace(r.Body)) }

// Decode reads the body as JSON into v.
func (r Reply) Decode(t testing.TB, v any) {
	t.Helper()
	if err := json.Unmarshal(r.Body, v); err != nil {
		t.Fatalf("%v in the reply %s", err, r)
	}
}

// Do sends one request. A body that is a string or []byte goes as it is, any other as JSON.
// Headers are pairs of name and value, and replace the client's own.
func (c *Client) Do(method, path string, body any, headers ...string) Reply {
	reply, err := c.do(method, path, body, headers)
	if err != nil {
		return Reply{Body: []byte(err.Error())}
	}
	return reply
}

// GraphQL posts one operation.
func (c *Client) GraphQL(query string, variables map[string]any) Reply {
	return c.Do(http.MethodPost, "/graphql", map[string]any{"query": query, "variables": variables})
}

func (c *Client) do(method, path string, body any, headers []string) (Reply, error) {
	if len(headers)%2 != 0 {
		return Reply{}, fmt.Errorf("headers %q are not pairs of name and value", headers)
	}
	payload, err := encode(body)
	if err != nil {
		return Reply{}, err
	}
	request, err := http.NewRequest(method, c.url+path, bytes.NewReader(payload))
	if err != nil {
		return Reply{}, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: text}, err
}

func encode(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case string:
		return []byte(body), nil
	case []byte:
		return body, nil
	}
	return json.Marshal(body)
}
