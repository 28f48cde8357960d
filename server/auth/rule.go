package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// rule gives grants to the tokens that meet its conditions. Their namespaces may have the placeholder.
type rule struct {
	when   conditions
	grants Grants
}

func parseRule(document []byte) (rule, error) {
	var written struct {
		When   map[string]json.RawMessage `json:"when"`
		Grants Grants                     `json:"grants"`
	}
	if err := unmarshalStrict(document, &written); err != nil {
		return rule{}, err
	}
	when, err := parseConditions(written.When)
	if err != nil {
		return rule{}, fmt.Errorf("when: %w", err)
	}
	r := rule{when: when, grants: written.Grants}
	return r, r.validate()
}

func (r rule) validate() error {
	switch {
	case len(r.when) == 0:
		return errors.New(`it has no condition in when; for everyone whom the issuer knows, write when: {sub: "*"}`)
	case len(r.grants) == 0:
		return errors.New("it has no grants")
	case r.when.placeholders() > 1:
		return fmt.Errorf("only one claim in when may have %s", placeholder)
	}
	usesName := false
	for namespace, role := range r.grants {
		usesName = usesName || strings.Contains(namespace, placeholder)
		example := Grants{strings.ReplaceAll(namespace, placeholder, "name"): role}
		if err := example.validate(); err != nil {
			return err
		}
	}
	switch {
	case usesName && r.when.placeholders() == 0:
		return fmt.Errorf("grants has %s, but no claim in when does", placeholder)
	case !usesName && r.when.placeholders() > 0:
		return fmt.Errorf("when has %s, but no namespace in grants does; for any text, write *", placeholder)
	}
	return nil
}

// grantsFor returns what the rule gives a token. A claim never chooses a namespace that is reserved.
func (r rule) grantsFor(claims claimSet, reserved reservedNamespaces) Grants {
	names, unmet := r.when.match(claims)
	if unmet != nil {
		return nil
	}
	grants := Grants{}
	for written, role := range r.grants {
		if !strings.Contains(written, placeholder) {
			grants.raise(Grants{written: role})
			continue
		}
		for _, name := range names {
			namespace := strings.ReplaceAll(written, placeholder, name)
			if len(validation.IsDNS1123Label(namespace)) == 0 && !reserved.has(namespace) {
				grants.raise(Grants{namespace: role})
			}
		}
	}
	return grants
}

// reservedNamespaces are those that only a rule which writes them out can grant.
type reservedNamespaces []pattern

// parseReservedNamespaces adds Kubernetes' own namespaces and Tidegate's to the operator's list.
func parseReservedNamespaces(texts []string, systemNamespace string) (reserved reservedNamespaces, _ error) {
	texts = append(texts, "kube-*")
	if systemNamespace != "" {
		texts = append(texts, systemNamespace)
	}
	for _, text := range texts {
		parsed, err := parsePattern(text)
		if err != nil || len(validation.IsDNS1123Label(strings.ReplaceAll(text, "*", "x"))) > 0 {
			return nil, fmt.Errorf("%q is not the name of a namespace, in which * stands for any text", text)
		}
		reserved = append(reserved, parsed)
	}
	return reserved, nil
}

func (r reservedNamespaces) has(namespace string) bool {
	for _, p := range r {
		if p.expression.MatchString(namespace) {
			return true
		}
	}
	return false
}
