// Package endpoint says how kube-apiserver reaches the admission webhook. The server and its registration agree
// through it.
package endpoint

import (
	"net/url"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Name is that of the Secret, the Service and the MutatingWebhookConfiguration.
const Name = "tidegate-webhook"

// The keys of the Secret.
const (
	KeyAuthorities = "authorities.pem"
	KeyToken       = "token"
)

// The resources of the requests that are about Tidegate's own kinds.
const (
	RolloutsResource = "rollouts"
	GroupsResource   = "rolloutgroups"
	PoliciesResource = "rolloutpolicies"
	// ProbesResource is that of the dry runs which show whether kube-apiserver has loaded the registration.
	ProbesResource = "controllerrevisions"
)

const (
	pathPrefix         = "/inject/"
	rulesPathPrefix    = "/enforce-rules/"
	lastCallPathPrefix = "/last-call/"
)

// Endpoint is where the webhook is.
type Endpoint struct {
	SystemNamespace string
	// URL is nil if the webhook is reached through its Service in the system namespace.
	URL *url.URL
}

// Host returns the name that the serving certificate must have.
func (e Endpoint) Host() string {
	if e.URL == nil {
		return Name + "." + e.SystemNamespace + ".svc"
	}
	return e.URL.Hostname()
}

// SecretKey names the Secret that has the certificate authorities and the token.
func (e Endpoint) SecretKey() types.NamespacedName {
	return types.NamespacedName{Namespace: e.SystemNamespace, Name: Name}
}

// Token returns the Secret's token as it stands in a path. A Service reference allows only lower case there.
func Token(secret *corev1.Secret) string { return strings.ToLower(string(secret.Data[KeyToken])) }

// Call is what a path tells the webhook of the entry that kube-apiserver has matched.
type Call struct {
	// PlatformName names a platform-wide SidecarSet or RolloutPolicy, or is empty for those of the object's own
	// namespace.
	PlatformName string
	// ForRules is true for the entries that hold a write to the rules of policies.
	ForRules bool
	// AsksForLastCall is true for the entry that only has the others called again.
	AsksForLastCall bool
}

// Path returns the path to call.
func Path(token string, call Call) string {
	if call.AsksForLastCall {
		return path.Join(lastCallPathPrefix, token)
	}
	if call.ForRules {
		return path.Join(rulesPathPrefix, token, call.PlatformName)
	}
	return path.Join(pathPrefix, token, call.PlatformName)
}

// ParsePath is the reverse of Path. It passes over a prefix that the endpoint's URL may have.
func ParsePath(urlPath string) (token string, call Call) {
	if _, token, found := strings.Cut(urlPath, lastCallPathPrefix); found {
		return token, Call{AsksForLastCall: true}
	}
	_, rest, forRules := strings.Cut(urlPath, rulesPathPrefix)
	if !forRules {
		_, rest, _ = strings.Cut(urlPath, pathPrefix)
	}
	token, platformName, _ := strings.Cut(rest, "/")
	return token, Call{PlatformName: platformName, ForRules: forRules}
}
