package auth

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// claimSet is the payload of an issuer's token, or its answer about an opaque one. Numbers are json.Number.
type claimSet map[string]any

// find returns the claim at a path such as realm_access.roles, or nil. A name may have dots itself, as in
// kubernetes.io.namespace, so every way to split the path is tried. If two lead somewhere, neither counts.
func (c claimSet) find(path string) any {
	found := findAll(c, path)
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

func findAll(object map[string]any, path string) (found []any) {
	if value, ok := object[path]; ok {
		found = append(found, value)
	}
	for i := range len(path) {
		if path[i] != '.' {
			continue
		}
		if inner, ok := object[path[:i]].(map[string]any); ok {
			found = append(found, findAll(inner, path[i+1:])...)
		}
	}
	return found
}

// texts returns a claim's value as text, or each value if it is a list.
func (c claimSet) texts(path string) (texts []string) {
	for _, value := range asList(c.find(path)) {
		if text, ok := asText(value); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// issuedAt is zero for a token that does not say.
func (c claimSet) issuedAt() time.Time {
	issued, _ := jwt.MapClaims(c).GetIssuedAt()
	if issued == nil {
		return time.Time{}
	}
	return issued.Time
}

// asList allows for issuers that write a single value without a list.
func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// asText makes 65 equal to "65", and true to "true": issuers differ in which they write.
func asText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

// groupsIn returns the names in the value of a groups claim.
func groupsIn(value any) (groups []string) {
	for _, group := range asList(value) {
		if name, ok := group.(string); ok {
			groups = append(groups, name)
		}
	}
	return groups
}

// grantsIn returns the grants in the value of a grants claim. The result is never nil without an error.
func grantsIn(value any) (Grants, error) {
	grants := Grants{}
	written, _ := value.(map[string]any)
	for namespace, role := range written {
		text, _ := asText(role)
		grants[namespace] = Role(text)
	}
	if err := grants.validate(); err != nil {
		return nil, err
	}
	return grants, nil
}
