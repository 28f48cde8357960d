package auth

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// maxSubjectRunes is what the actor of a history entry holds.
	maxSubjectRunes = 256
	maxIssuerName   = 32
)

// ownerClaims has the issuers from which anyone can get a token, each with the claims that say whose it is.
var ownerClaims = map[string][]string{
	"token.actions.githubusercontent.com": {
		"repository_owner_id", "repository_owner", "repository_id", "repository", "enterprise_id", "enterprise",
	},
	"gitlab.com":          {"namespace_id", "namespace_path", "project_id", "project_path", "groups_direct"},
	"accounts.google.com": {"hd", "email", "sub"},
}

// trustedIssuer is one issuer of the config.
type trustedIssuer struct {
	Name         string   `json:"name"`
	URL          string   `json:"url"`
	Audiences    []string `json:"audiences"`
	SubjectClaim string   `json:"subjectClaim"`
	GroupsClaim  string   `json:"groupsClaim"`
	// GroupsPrefix is nil for that of the subjects, and may be empty.
	GroupsPrefix  *string                    `json:"groupsPrefix"`
	GrantsClaim   string                     `json:"grantsClaim"`
	Require       map[string]json.RawMessage `json:"require"`
	Rules         []json.RawMessage          `json:"rules"`
	SignIn        *SignInClient              `json:"signIn"`
	Introspection *introspection             `json:"introspection"`

	// required and rules are Require and Rules, parsed.
	required conditions
	rules    []rule
	// provider is set when the config is put in force.
	provider *provider
}

func parseIssuer(document []byte) (_ *trustedIssuer, err error) {
	issuer := &trustedIssuer{}
	if err := unmarshalStrict(document, issuer); err != nil {
		return nil, err
	}
	issuer.SubjectClaim = cmp.Or(issuer.SubjectClaim, "sub")
	issuer.required, err = parseConditions(issuer.Require)
	if err != nil {
		return nil, fmt.Errorf("require: %w", err)
	}
	for i, entry := range issuer.Rules {
		parsed, err := parseRule(entry)
		if err != nil {
			return nil, fmt.Errorf("rules[%d]: %w", i, err)
		}
		issuer.rules = append(issuer.rules, parsed)
	}
	if err := issuer.validate(); err != nil {
		return nil, err
	}
	return issuer, issuer.validateClients()
}

func (i *trustedIssuer) validate() error {
	if err := checkIssuerURL(i.URL); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	switch {
	case len(validation.IsDNS1123Label(i.Name)) > 0 || len(i.Name) > maxIssuerName:
		return fmt.Errorf("name: %q must be 1 to %d lower-case letters, digits and '-'", i.Name, maxIssuerName)
	case i.Name == "system":
		return errors.New("name: its subjects would pass for Kubernetes' own users, which begin with system")
	case len(i.Audiences) == 0 || slices.Contains(i.Audiences, ""):
		return errors.New("audiences needs a value, or tokens for the issuer's other clients would pass")
	case i.GroupsPrefix != nil && i.GroupsClaim == "":
		return errors.New("groupsPrefix needs groupsClaim")
	case len(i.rules) == 0 && i.GrantsClaim == "":
		return errors.New("it has neither rules nor a grantsClaim, so its tokens could do nothing")
	case i.required.placeholders() > 0:
		return fmt.Errorf("require cannot have %s; only a rule can", placeholder)
	}
	return i.checkOwnerIsRequired()
}

// checkOwnerIsRequired refuses an issuer that is open to anyone, unless require keeps strangers out.
func (i *trustedIssuer) checkOwnerIsRequired() error {
	address, _ := url.Parse(i.URL) // validate has checked it.
	claims, isPublic := ownerClaims[strings.ToLower(address.Hostname())]
	namesOwner := func(c condition) bool {
		return slices.Contains(claims, c.claim) && !slices.ContainsFunc(c.patterns, leavesOwnerOpen)
	}
	if isPublic && !slices.ContainsFunc(i.required, namesOwner) {
		const format = "anyone can get a token from %s, so require must say whose count, by one of the claims %s"
		return fmt.Errorf(format, address.Hostname(), strings.Join(claims, ", "))
	}
	return nil
}

// leavesOwnerOpen is false for acme and acme/*, and true for acme* and */shop.
func leavesOwnerOpen(p pattern) bool {
	owner, _, _ := strings.Cut(p.text, "/")
	return strings.Contains(owner, "*")
}

func (i *trustedIssuer) validateClients() error {
	if i.SignIn != nil {
		if err := i.SignIn.validate(); err != nil {
			return fmt.Errorf("signIn: %w", err)
		}
	}
	if i.Introspection != nil {
		if err := i.Introspection.validate(); err != nil {
			return fmt.Errorf("introspection: %w", err)
		}
	}
	return nil
}

// subjectPrefix is no prefix of another issuer's, because a name has no colon.
func (i *trustedIssuer) subjectPrefix() string { return i.Name + ":" }

// callerFor applies the issuer's settings to the claims of a token that is known to be its own.
func (i *trustedIssuer) callerFor(claims claimSet, reserved reservedNamespaces) (Caller, error) {
	if err := i.checkAudience(claims); err != nil {
		return Caller{}, err
	}
	if _, unmet := i.required.match(claims); unmet != nil {
		return Caller{}, fmt.Errorf("the token's claim %s is not what issuer %s requires", unmet.claim, i.Name)
	}
	subject, err := i.subjectOf(claims)
	if err != nil {
		return Caller{}, err
	}
	grants, err := i.grantsFor(claims, reserved)
	if err != nil {
		return Caller{}, err
	}
	// Without this, strangers could take up the server's streams.
	if len(grants) == 0 {
		return Caller{}, fmt.Errorf("no rule of issuer %s grants anything to this token of %s", i.Name, subject)
	}
	return Caller{Subject: subject, Grants: grants, Groups: i.groupsOf(claims)}, nil
}

func (i *trustedIssuer) checkAudience(claims claimSet) error {
	for _, audience := range claims.texts("aud") {
		if slices.Contains(i.Audiences, audience) {
			return nil
		}
	}
	return fmt.Errorf("the token's audience (aud) is not one of %q", i.Audiences)
}

func (i *trustedIssuer) subjectOf(claims claimSet) (string, error) {
	subject, _ := asText(claims.find(i.SubjectClaim))
	if subject == "" {
		return "", fmt.Errorf("the token has no claim %s", i.SubjectClaim)
	}
	if i.SubjectClaim == "email" && slices.Contains(claims.texts("email_verified"), "false") {
		return "", errors.New("the issuer has not verified the token's email")
	}
	return fitSubject(i.subjectPrefix() + subject), nil
}

// fitSubject replaces the end of a long subject with a digest, so that histories still tell it from every other. It
// does that also to one that just fits, which could otherwise be made to equal the short form of another.
func fitSubject(subject string) string {
	runes := []rune(subject)
	if len(runes) < maxSubjectRunes {
		return subject
	}
	digest := sha256.Sum256([]byte(subject))
	end := fmt.Sprintf("~%x", digest[:16])
	return string(runes[:maxSubjectRunes-len(end)]) + end
}

func (i *trustedIssuer) grantsFor(claims claimSet, reserved reservedNamespaces) (grants Grants, err error) {
	grants = Grants{}
	if i.GrantsClaim != "" {
		grants, err = grantsIn(claims.find(i.GrantsClaim))
		if err != nil {
			return nil, err
		}
	}
	for _, r := range i.rules {
		grants.raise(r.grantsFor(claims, reserved))
	}
	return grants, nil
}

func (i *trustedIssuer) groupsOf(claims claimSet) (groups []string) {
	if i.GroupsClaim == "" {
		return nil
	}
	prefix := i.subjectPrefix()
	if i.GroupsPrefix != nil {
		prefix = *i.GroupsPrefix
	}
	for _, group := range groupsIn(claims.find(i.GroupsClaim)) {
		groups = append(groups, prefix+group)
	}
	return groups
}
