package decode

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// booleanWords are the further booleans of YAML 1.1, which is what kubectl reads.
var booleanWords = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// ambiguousNumber is one that is octal in YAML 1.1, and another number in YAML 1.2 and to most people.
var ambiguousNumber = regexp.MustCompile(`^[-+]?0+([1-7][0-7]+)$`)

// yamlWalk builds the value that kubectl would from a tree of nodes. The library's own constructor reads YAML 1.2,
// which would change what stored manifests mean. It also compares every two keys of a mapping, and cannot bound a size.
type yamlWalk struct {
	limits           Limits
	wordsAreBooleans bool
	values, bytes    int
}

// value builds the value of a node. Octal is true if its field is a file's mode, where a leading zero is no mistake.
func (w *yamlWalk) value(node *yaml.Node, depth int, octal bool) (any, error) {
	node = resolved(node)
	w.values++
	w.bytes += len(node.Value)
	switch {
	case w.values > w.limits.Values:
		return nil, w.limits.tooManyValues()
	case w.bytes > w.limits.MiB<<20:
		return nil, w.limits.tooManyBytes()
	case depth > maxDepth:
		return nil, tooDeep(YAML, node.Line)
	case node.Kind == yaml.MappingNode:
		return w.mapping(node, depth)
	case node.Kind == yaml.SequenceNode:
		return w.sequence(node, depth)
	}
	return w.scalar(node, octal)
}

func (w *yamlWalk) sequence(node *yaml.Node, depth int) ([]any, error) {
	items := []any{}
	for _, child := range node.Content {
		item, err := w.value(child, depth+1, false)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (w *yamlWalk) mapping(node *yaml.Node, depth int) (map[string]any, error) {
	fields := map[string]any{}
	var merges []*yaml.Node
	patchesMode := isMode(patchPath(node))
	for i := 0; i < len(node.Content); i += 2 {
		key, child := node.Content[i], node.Content[i+1]
		if key.ShortTag() == "!!merge" {
			merges = append(merges, child)
			continue
		}
		name, err := w.key(key)
		if err != nil {
			return nil, err
		}
		if _, repeated := fields[name]; repeated {
			return nil, &SyntaxError{YAML, key.Line, fmt.Sprintf("duplicate field %.63q", name)}
		}
		fields[name], err = w.value(child, depth+1, isMode(name) || (name == "value" && patchesMode))
		if err != nil {
			return nil, err
		}
	}
	for _, merge := range merges {
		if err := w.merge(fields, merge, depth); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// merge adds the fields that a mapping lacks from the value of its key <<, where an earlier source wins.
func (w *yamlWalk) merge(fields map[string]any, node *yaml.Node, depth int) error {
	value, err := w.value(node, depth+1, false)
	if err != nil {
		return err
	}
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, source := range sources {
		inherited, isMapping := source.(map[string]any)
		if !isMapping {
			return &SyntaxError{YAML, node.Line, "<< takes a mapping, or a list of mappings"}
		}
		for name, field := range inherited {
			if _, overridden := fields[name]; !overridden {
				fields[name] = field
			}
		}
	}
	return nil
}

func (w *yamlWalk) key(node *yaml.Node) (string, error) {
	line := node.Line
	node = resolved(node)
	if node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" {
		return "", &SyntaxError{YAML, line, "a field's name must be text; if this is a template, render it first"}
	}
	w.bytes += len(node.Value)
	name, err := w.scalar(node, false)
	if number, isFloat := name.(float64); isFloat {
		return strconv.FormatFloat(number, 'g', -1, 32), err
	}
	return fmt.Sprint(name), err
}

func (w *yamlWalk) scalar(node *yaml.Node, octal bool) (any, error) {
	plain := node.Style == 0
	switch node.ShortTag() {
	case "!!str":
		if boolean, isWord := booleanWords[node.Value]; isWord && plain && w.wordsAreBooleans {
			return boolean, nil
		}
		return node.Value, nil
	case "!!timestamp", "!!merge":
		return node.Value, nil
	case "!!int", "!!float":
		if node.Value == "-0" {
			return 0, nil // The library makes a float of it, which JSON writes with its sign.
		}
		digits := ambiguousNumber.FindStringSubmatch(strings.ReplaceAll(node.Value, "_", ""))
		if digits != nil && !octal {
			const advice = "%.20s is ambiguous, because a leading zero can mean octal; " +
				"write %.20s, or 0o%.20[2]s for octal, or put text in quotes"
			return nil, &SyntaxError{YAML, node.Line, fmt.Sprintf(advice, node.Value, digits[1])}
		}
	}
	var value any
	if err := node.Load(&value); err != nil {
		return nil, &SyntaxError{YAML, node.Line, fmt.Sprintf("the value is not a %.40s", node.Tag)}
	}
	if number, isFloat := value.(float64); isFloat && (math.IsInf(number, 0) || math.IsNaN(number)) {
		cause := fmt.Sprintf("JSON has no number %.20s; put text in quotes", node.Value)
		return nil, &SyntaxError{YAML, node.Line, cause}
	}
	return value, nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// isMode reports whether a field, such as Kubernetes' defaultMode, holds a file's permissions. 0644 is octal there.
func isMode(name string) bool {
	return strings.HasSuffix(name, "mode") || strings.HasSuffix(name, "Mode")
}

// patchPath returns the field that a mapping sets, if it is an operation of a JSON patch.
func patchPath(node *yaml.Node) string {
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == "path" {
			return resolved(node.Content[i+1]).Value
		}
	}
	return ""
}
