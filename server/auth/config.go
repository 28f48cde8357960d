package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// config is the content of --oidc-config.
type config struct {
	issuers  []*trustedIssuer
	reserved reservedNamespaces
}

// parseConfig checks the document, also against the flags in o.
func parseConfig(document []byte, o Options) (*config, error) {
	var written struct {
		Issuers            []json.RawMessage `json:"issuers"`
		ReservedNamespaces []string          `json:"reservedNamespaces"`
	}
	if err := unmarshalStrict(document, &written); err != nil {
		return nil, err
	}
	// An editor's half-written file must not take everyone's rights away.
	if written.Issuers == nil {
		return nil, errors.New("it has no issuers; for none, write issuers: []")
	}
	reserved, err := parseReservedNamespaces(written.ReservedNamespaces, o.SystemNamespace)
	if err != nil {
		return nil, fmt.Errorf("reservedNamespaces: %w", err)
	}
	c := &config{reserved: reserved}
	for i, entry := range written.Issuers {
		issuer, err := parseIssuer(entry)
		if err == nil {
			err = c.checkBeside(issuer, o)
		}
		if err != nil {
			return nil, fmt.Errorf("issuers[%d]: %w", i, err)
		}
		c.issuers = append(c.issuers, issuer)
	}
	return c, nil
}

// checkBeside refuses an issuer that cannot be told from one of the earlier ones, or from that of the flags.
func (c *config) checkBeside(issuer *trustedIssuer, o Options) error {
	if o.Issuer != nil && o.Issuer.options.URL == issuer.URL {
		return errors.New("its url is also --oidc-issuer; keep one of the two")
	}
	if o.SignIn != nil && issuer.SignIn != nil {
		return errors.New("the dashboard signs people in at one issuer, and --oidc-client-id has named it")
	}
	for _, earlier := range c.issuers {
		switch {
		case earlier.Name == issuer.Name:
			return fmt.Errorf("another issuer has the name %s", issuer.Name)
		case earlier.URL == issuer.URL:
			return fmt.Errorf("issuer %s has the same url; give that one the audiences and rules of both", earlier.Name)
		case earlier.SignIn != nil && issuer.SignIn != nil:
			return fmt.Errorf("the dashboard signs people in at one issuer, and %s has signIn too", earlier.Name)
		case earlier.Introspection.overlaps(issuer.Introspection):
			return fmt.Errorf("introspection: a token could match both its tokens and those of issuer %s", earlier.Name)
		}
	}
	return nil
}

// issuerAt returns the issuer with that URL, or nil.
func (c *config) issuerAt(url string) *trustedIssuer {
	for _, issuer := range c.issuers {
		if issuer.URL == url {
			return issuer
		}
	}
	return nil
}

// issuerToAsk returns the one issuer to which the operator lets an opaque token go, or nil.
func (c *config) issuerToAsk(token string) *trustedIssuer {
	for _, issuer := range c.issuers {
		if issuer.Introspection != nil && strings.HasPrefix(token, issuer.Introspection.prefix()) {
			return issuer
		}
	}
	return nil
}

// checkUnprefixed refuses a subject of our own tokens, or of the flags' issuer, that would pass for another issuer's.
func (c *config) checkUnprefixed(subject string) error {
	for _, issuer := range c.issuers {
		if strings.HasPrefix(subject, issuer.subjectPrefix()) {
			const format = "the token's subject begins with %q, which is kept for the subjects of another issuer"
			return fmt.Errorf(format, issuer.subjectPrefix())
		}
	}
	return nil
}

// hasGroupsPrefix reports whether a group would pass for one of a configured issuer's own.
func (c *config) hasGroupsPrefix(group string) bool {
	for _, issuer := range c.issuers {
		if strings.HasPrefix(group, issuer.subjectPrefix()) {
			return true
		}
	}
	return false
}
