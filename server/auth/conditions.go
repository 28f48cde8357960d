package auth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// placeholder stands for the part of a claim from which a rule makes the name of a namespace.
const placeholder = "{name}"

// pattern is a value that a claim may have. A * in it stands for any text.
type pattern struct {
	text       string
	expression *regexp.Regexp
}

// wildcards turns a quoted pattern into an expression. The placeholder matches only what a namespace's name can have,
// and nothing is folded into that: acme/my.shop and acme/my-shop are two repositories.
var wildcards = strings.NewReplacer(regexp.QuoteMeta("*"), ".*", regexp.QuoteMeta(placeholder), "([a-z0-9-]+)")

func parsePattern(text string) (pattern, error) {
	before, after, _ := strings.Cut(text, placeholder)
	switch {
	case text == "":
		return pattern{}, errors.New("the value is empty")
	case strings.ContainsAny(before+after, "{}"):
		return pattern{}, fmt.Errorf("%q may have braces only in one %s", text, placeholder)
	case strings.Contains(text, placeholder) && strings.Contains(before, "*"):
		const format = "%q has * before %s, so different owners could get the same namespace; write the owner out"
		return pattern{}, fmt.Errorf(format, text, placeholder)
	case strings.HasPrefix(after, "*"):
		return pattern{}, fmt.Errorf("%q needs a separator between %s and *", text, placeholder)
	}
	expression, err := regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(text)) + `$`)
	return pattern{text: text, expression: expression}, err
}

func (p pattern) hasPlaceholder() bool { return strings.Contains(p.text, placeholder) }

// condition holds if one of a claim's values matches one of the patterns.
type condition struct {
	claim    string
	patterns []pattern
}

// conditions hold if each does. They are in the order of their claims.
type conditions []condition

// parseConditions reads a mapping from claims to a value, or to a list of values.
func parseConditions(written map[string]json.RawMessage) (parsed conditions, _ error) {
	for _, claim := range slices.Sorted(maps.Keys(written)) {
		patterns, err := parsePatterns(written[claim])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", claim, err)
		}
		parsed = append(parsed, condition{claim: claim, patterns: patterns})
	}
	return parsed, nil
}

func parsePatterns(written json.RawMessage) (patterns []pattern, _ error) {
	var values any
	decoder := json.NewDecoder(bytes.NewReader(written))
	decoder.UseNumber()
	if err := decoder.Decode(&values); err != nil {
		return nil, err
	}
	for _, value := range asList(values) {
		text, ok := asText(value)
		if !ok {
			return nil, errors.New("give a value or a list of values; name a nested claim with dots, " +
				"as in realm_access.roles, and put " + placeholder + " in quotes")
		}
		if _, isNumber := value.(json.Number); isNumber && strings.ContainsAny(text, ".eE") {
			return nil, fmt.Errorf("the value was read as the number %s; put it in quotes", text)
		}
		parsed, err := parsePattern(text)
		if err != nil {
			return nil, err
		}
		if len(patterns) > 0 && parsed.hasPlaceholder() != patterns[0].hasPlaceholder() {
			return nil, fmt.Errorf("either all values have %s, or none", placeholder)
		}
		patterns = append(patterns, parsed)
	}
	if len(patterns) == 0 {
		return nil, errors.New("the list is empty")
	}
	return patterns, nil
}

// placeholders counts the conditions that have one.
func (all conditions) placeholders() (count int) {
	for _, c := range all {
		if c.patterns[0].hasPlaceholder() {
			count++
		}
	}
	return count
}

// match returns what the placeholder stood for in each value that matched, or the first condition that does not hold.
func (all conditions) match(claims claimSet) (names []string, unmet *condition) {
	for _, c := range all {
		captured, holds := c.match(claims)
		if !holds {
			return nil, &c
		}
		names = append(names, captured...)
	}
	return names, nil
}

func (c condition) match(claims claimSet) (names []string, holds bool) {
	for _, value := range claims.texts(c.claim) {
		for _, p := range c.patterns {
			if groups := p.expression.FindStringSubmatch(value); groups != nil {
				holds = true
				names = append(names, groups[1:]...)
			}
		}
	}
	return names, holds
}
