package check

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Prefixes are the URLs beneath which the server's operator lets users point a request. The zero value allows none.
type Prefixes []*url.URL

// ParsePrefixes reads the values of a flag.
func ParsePrefixes(texts []string) (Prefixes, error) {
	var prefixes Prefixes
	for _, text := range texts {
		prefix, ok := parse(text)
		if !ok || prefix.RawQuery != "" {
			return nil, fmt.Errorf("%q is not a URL prefix such as https://checks.example.com/tidegate/", text)
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes, nil
}

// Allow compares whole hosts and whole path segments: https://a.example/ok covers neither
// https://a.example.test/ok nor https://a.example/okay. Paths stay escaped, since %2F ends no segment.
func (p Prefixes) Allow(text string) bool {
	target, ok := parse(text)
	return ok && slices.ContainsFunc(p, func(prefix *url.URL) bool {
		return target.Scheme == prefix.Scheme && strings.EqualFold(target.Host, prefix.Host) &&
			strings.HasPrefix(target.EscapedPath()+"/", strings.TrimSuffix(prefix.EscapedPath(), "/")+"/")
	})
}

// parse refuses paths that a server might read as leading out of a prefix, however they are encoded.
func parse(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil {
		return nil, false
	}
	return u, !strings.Contains(u.Path, "..") && !strings.ContainsAny(u.Path, `\%`)
}
