package checks

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// DefaultTenantHeader is the one that Mimir and Cortex read.
const DefaultTenantHeader = "X-Scope-OrgID"

const namespaceVariable = "{{namespace}}"

var (
	headerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
	// headerWord is a value with no space, control character or other text that a header would not carry as it is.
	headerWord = regexp.MustCompile(`^[!-~]+$`)
)

// PrometheusAccess is how the server gets into Prometheus. Nothing in a rollout bears on it but the namespace.
type PrometheusAccess struct {
	// TokenFile has a bearer token, and CAFile the authorities to trust. Each run reads them again.
	TokenFile, CAFile string
	// TenantHeader defaults to DefaultTenantHeader.
	TenantHeader string
	// Tenants has the tenant of some namespaces. Tenant is that of all others, and may hold {{namespace}}.
	Tenants map[string]string
	Tenant  string
}

func (a PrometheusAccess) hasTenants() bool { return a.Tenant != "" || len(a.Tenants) > 0 }

func (a PrometheusAccess) tenantHeader() string { return cmp.Or(a.TenantHeader, DefaultTenantHeader) }

// validate also reads the files. Address is nil if the server has no Prometheus.
func (a PrometheusAccess) validate(address *url.URL) error {
	switch {
	case address == nil && (a.TokenFile != "" || a.CAFile != "" || a.hasTenants()):
		return errors.New("a token, a CA or a tenant for Prometheus needs --prometheus-url")
	case address == nil:
		return nil
	case a.TokenFile != "" && address.User != nil:
		return errors.New("--prometheus-token-file would replace the user in --prometheus-url; give only one of them")
	case a.CAFile != "" && address.Scheme != "https":
		return errors.New("--prometheus-ca-file needs a --prometheus-url that begins with https://")
	}
	_, tokenErr := a.readToken()
	_, caErr := a.readAuthorities()
	return cmp.Or(tokenErr, caErr, a.validateTenants())
}

func (a PrometheusAccess) validateTenants() error {
	isTenant := func(text string) bool { return headerWord.MatchString(text) && !strings.ContainsAny(text, "{}") }
	header := a.tenantHeader()
	switch {
	case !headerName.MatchString(header) || strings.EqualFold(header, "Authorization"):
		return fmt.Errorf("--prometheus-tenant-header is %q; use a name such as THANOS-TENANT", header)
	case header != DefaultTenantHeader && !a.hasTenants():
		return errors.New("--prometheus-tenant-header needs --prometheus-tenant or --prometheus-tenant-of")
	case a.Tenant != "" && !isTenant(strings.ReplaceAll(a.Tenant, namespaceVariable, "x")):
		return fmt.Errorf("--prometheus-tenant is %q; use one word, whose only variable is {{namespace}}", a.Tenant)
	}
	for namespace, tenant := range a.Tenants {
		if !isTenant(tenant) {
			return fmt.Errorf("--prometheus-tenant-of gives %s the tenant %q; use one word", namespace, tenant)
		}
	}
	return nil
}

// headers returns those of a query for a rollout in a namespace. Token may be empty.
func (a PrometheusAccess) headers(namespace, token string) (http.Header, error) {
	headers := http.Header{}
	if token != "" {
		headers.Set("Authorization", "Bearer "+token)
	}
	if !a.hasTenants() {
		return headers, nil
	}
	tenant := cmp.Or(a.Tenants[namespace], strings.ReplaceAll(a.Tenant, namespaceVariable, namespace))
	if tenant == "" {
		// Without the header, the query might be answered from some default tenant's data.
		const advice = "the server's operator gives it one with --prometheus-tenant-of"
		return nil, fmt.Errorf("namespace %s has no tenant in Prometheus; %s", namespace, advice)
	}
	headers.Set(a.tenantHeader(), tenant)
	return headers, nil
}

// readToken returns "" if there is no file.
func (a PrometheusAccess) readToken() (string, error) {
	if a.TokenFile == "" {
		return "", nil
	}
	token, err := readText(a.TokenFile)
	if err != nil {
		return "", fmt.Errorf("--prometheus-token-file: %w", err)
	}
	if !headerWord.MatchString(token) {
		return "", errors.New(`--prometheus-token-file must hold just the token: one word in ASCII, without "Bearer"`)
	}
	return token, nil
}

// readAuthorities returns nil, which stands for the system's authorities, if there is no file.
func (a PrometheusAccess) readAuthorities() (*tls.Config, error) {
	if a.CAFile == "" {
		return nil, nil
	}
	pem, err := readText(a.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--prometheus-ca-file: %w", err)
	}
	authorities := x509.NewCertPool()
	added := authorities.AppendCertsFromPEM([]byte(pem))
	if !added {
		return nil, errors.New("--prometheus-ca-file: it holds no certificate in PEM")
	}
	return &tls.Config{RootCAs: authorities}, nil
}

// readText leaves out what an editor adds to a file: a byte order mark, and white space around the text.
func readText(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF")), err
}
