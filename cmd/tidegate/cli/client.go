package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	root = "/api/v1"
	// callTimeout outlasts the server's own, whose error says more.
	callTimeout = 30 * time.Second
	maxPageSize = 500
)

var errNoNamespace = errors.New("give the namespace with -n, or set TIDEGATE_NAMESPACE")

// request is one call. Its path may have a query.
type request struct {
	method, path string
	body         any
	header       http.Header
}

func (s *session) listPath(collection string) string {
	if s.namespace == "" || collection == clusters {
		return root + "/" + collection
	}
	return root + "/namespaces/" + url.PathEscape(s.namespace) + "/" + collection
}

func (s *session) path(collection, name string) (string, error) {
	switch {
	case s.namespace == "" && collection != clusters:
		return "", errNoNamespace
	case name == "":
		return "", errors.New("the name is empty")
	}
	return s.listPath(collection) + "/" + url.PathEscape(name), nil
}

func readText(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return rest.Text(content)
}

func (s *session) client() (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableKeepAlives = true
	if s.caFile != "" {
		authorities, err := readAuthorities(s.caFile)
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: authorities}
	}
	// A redirect would turn a write into a GET, which then seems to succeed.
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	pem, err := readText(path)
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	added := authorities.AppendCertsFromPEM(pem)
	if !added {
		return nil, errors.New("it holds no certificate")
	}
	return authorities, nil
}

// open returns the body of a reply that succeeded. A refusal is a *rest.Problem.
func (s *session) open(ctx context.Context, r request) (io.ReadCloser, error) {
	body, err := s.send(ctx, r)
	problem, refused := errors.AsType[*rest.Problem](err)
	if !refused || problem.Status != http.StatusUnauthorized {
		return body, err
	}
	// The server checks the token before anything else, so even a write can be sent again.
	renewed, err := s.credentials.renew(ctx)
	if !renewed {
		return nil, cmp.Or(err, error(problem))
	}
	return s.send(ctx, r)
}

func (s *session) send(ctx context.Context, r request) (io.ReadCloser, error) {
	token, err := s.credentials.bearer(ctx)
	if err != nil {
		return nil, err
	}
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	var body []byte
	if r.body != nil {
		body, err = json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
	}
	call, err := http.NewRequestWithContext(ctx, r.method, strings.TrimSuffix(s.url, "/")+r.path, bytes.NewReader(body))
	if err != nil || !strings.HasPrefix(s.url, "http") {
		return nil, fmt.Errorf("--url %q is not a URL such as https://tidegate.example.com", s.url)
	}
	maps.Copy(call.Header, r.header)
	call.Header.Set("Authorization", token)
	call.Header.Set("Content-Type", "application/json")
	response, err := client.Do(call)
	if err != nil {
		return nil, fmt.Errorf("the server does not answer; check --url or TIDEGATE_URL: %w", err)
	}
	if since := response.Header.Get("Tidegate-Stale-Since"); since != "" {
		fmt.Fprintf(os.Stderr, "tidegate: Kubernetes is down, so this may have been stale since %s\n", Plain(since))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	problem := rest.NewProblem(response.StatusCode, fmt.Sprintf("%s answers %s", s.url, response.Status))
	// A proxy's refusal has no problem in its body, and keeps the detail above.
	_ = json.NewDecoder(io.LimitReader(response.Body, rest.MaxBodyBytes)).Decode(problem)
	return nil, problem
}

func call[T any](ctx context.Context, s *session, r request) (reply T, err error) {
	// Signing in may take a person longer than a call may.
	if err := s.credentials.prepare(ctx); err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := s.open(ctx, r)
	if err != nil {
		return reply, err
	}
	defer func() { _ = body.Close() }()
	if err := json.NewDecoder(body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("%s does not answer as Tidegate would: %w", s.url, err)
	}
	return reply, nil
}

func get[T any](ctx context.Context, s *session, path string) (T, error) {
	return call[T](ctx, s, request{method: http.MethodGet, path: path})
}

// write applies --dry-run and --if-version.
func write[T any](ctx context.Context, s *session, r request) (T, error) {
	if r.header == nil {
		r.header = http.Header{}
	}
	if s.dryRun {
		r.path += "?dryRun=true"
	}
	if s.ifVersion != "" {
		r.header.Set("If-Match", `"`+s.ifVersion+`"`)
	}
	return call[T](ctx, s, r)
}

// list reads every page. Filters that are empty are left out.
func list[T any](ctx context.Context, s *session, path string, filters map[string]string) ([]T, error) {
	items := []T{}
	query := url.Values{"limit": {strconv.Itoa(maxPageSize)}}
	for name, value := range filters {
		if value != "" {
			query.Set(name, value)
		}
	}
	for {
		page, err := get[store.Page[T]](ctx, s, path+"?"+query.Encode())
		items = append(items, page.Items...)
		if err != nil || page.Next == "" {
			return items, err
		}
		query.Set("after", page.Next)
	}
}

func isNotFound(err error) bool {
	problem, ok := errors.AsType[*rest.Problem](err)
	return ok && problem.Code == service.NotFound
}
