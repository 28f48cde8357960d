// Package auth says who a caller is and what they may do: bearer tokens, and roles per namespace.
package auth

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Role is a set of rights in a namespace. Each role includes the ones before it.
type Role string

// The roles, weakest first.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// rank is 0 for anything that is not a role.
func (r Role) rank() int { return slices.Index([]Role{Viewer, Operator, Admin}, r) + 1 }

// Everywhere is the namespace of a grant that holds in all of them.
const Everywhere = "*"

// Grants maps namespaces to roles.
type Grants map[string]Role

// ParseGrants reads grants written as "shop=operator" or "*=viewer".
func ParseGrants(texts []string) (Grants, error) {
	grants := Grants{}
	for _, text := range texts {
		namespace, role, found := strings.Cut(text, "=")
		if !found {
			return nil, fmt.Errorf("grant %q is not NAMESPACE=ROLE, such as shop=operator", text)
		}
		if earlier, ok := grants[namespace]; ok && earlier != Role(role) {
			return nil, fmt.Errorf("namespace %q is granted both %s and %s; give it one role", namespace, earlier, role)
		}
		grants[namespace] = Role(role)
	}
	if err := grants.validate(); err != nil {
		return nil, err
	}
	return grants, nil
}

// validate matters beyond typos: the namespaces of a token end up in Kubernetes paths and cache keys.
func (g Grants) validate() error {
	for namespace, role := range g {
		if namespace != Everywhere && len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q in grants is neither the name of a namespace nor *", namespace)
		}
		if role.rank() == 0 {
			return fmt.Errorf("%q in grants is not a role; use viewer, operator or admin", role)
		}
	}
	return nil
}

// Allows reports whether the grants include the role in the namespace. The stronger of the
// namespace's own grant and the one for Everywhere counts.
func (g Grants) Allows(namespace string, role Role) bool {
	return role.rank() > 0 && g.RoleIn(namespace).rank() >= role.rank()
}

// RoleIn returns the strongest role in the namespace. It is empty if there is none.
func (g Grants) RoleIn(namespace string) Role {
	if g[Everywhere].rank() > g[namespace].rank() {
		return g[Everywhere]
	}
	return g[namespace]
}

// raise adds other's grants where they are stronger.
func (g Grants) raise(other Grants) {
	for namespace, role := range other {
		if role.rank() > g[namespace].rank() {
			g[namespace] = role
		}
	}
}

// Visible returns the namespaces that may be read, in order, or all = true if there is no limit.
func (g Grants) Visible() (namespaces []string, all bool) {
	if g.Allows(Everywhere, Viewer) {
		return nil, true
	}
	return slices.Sorted(maps.Keys(g)), false
}

// Caller is the bearer of a verified token.
type Caller struct {
	Subject string
	Grants  Grants
	Expires time.Time
	// Groups are what a policy's approvers are matched against.
	Groups []string
	// TokenID is what the token can be withdrawn by. It is no secret.
	TokenID string

	// verifier and token are nil in a Caller that no Verifier has returned.
	verifier *Verifier
	token    *credential
}

type callerKey struct{}

// WithCaller returns a context that carries the caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerFrom returns the caller that the context carries, if any.
func CallerFrom(ctx context.Context) (Caller, bool) {
	caller, ok := ctx.Value(callerKey{}).(Caller)
	return caller, ok
}
