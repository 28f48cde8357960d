package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// version12 finds the directive %YAML 1.2 among the comments at the start of a text.
var version12 = regexp.MustCompile(`\A(?:[ \t]*(?:#.*)?\r?\n)*%YAML[ \t]+1\.2\b`)

func (l Limits) fromYAML(text []byte) ([]byte, error) {
	text = slices.Clone(text)
	// As in kubectl, a block of text on the last line ends with a newline even if the file does not.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	// The parser knows the syntax of YAML 1.2, but takes only the directive of 1.1.
	directive := version12.Find(text)
	if directive != nil {
		directive[len(directive)-1] = '1'
	}
	root, err := l.parseYAML(text)
	if root == nil {
		return nil, err
	}
	walk := yamlWalk{limits: l, wordsAreBooleans: directive == nil}
	value, err := walk.value(root, 0, false)
	if err != nil {
		return nil, err
	}
	document, err := json.Marshal(value)
	if len(document) > l.MiB<<20 {
		return nil, l.tooManyBytes()
	}
	return document, err
}

// parseYAML returns the root of the only document that is not empty, or nil if there is none.
func (l Limits) parseYAML(text []byte) (*yaml.Node, error) {
	meter := &flowMeter{text: bytes.NewReader(text), limit: l.Values}
	loader, err := yaml.NewLoader(meter, yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(meter.enter))))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		err := loader.Load(&document)
		switch {
		case meter.exceeded():
			const advice = "%w: it has over %d punctuation marks within YAML's brackets; send it as JSON"
			return nil, fmt.Errorf(advice, ErrTooLarge, meter.limit)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainYAML(err, text)
		case document.Content[0].Kind == yaml.ScalarNode && document.Content[0].ShortTag() == "!!null":
			// An empty document, such as the one after a final ---, does not count.
		case root != nil:
			return nil, &SyntaxError{YAML, document.Line, "there are several YAML documents; give only one"}
		default:
			root = document.Content[0]
		}
	}
}

// explainYAML puts the parser's error in the words of someone who wrote the text.
func explainYAML(err error, text []byte) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &SyntaxError{YAML, 1, err.Error()}
	}
	if fault.Stage == yaml.ReaderStage {
		return &SyntaxError{YAML, lineAt(text, int64(fault.Mark.Index)), fault.Message}
	}
	// The parser finds an open bracket or quote only after the last line.
	line := max(min(fault.Mark.Line, bytes.Count(text, []byte("\n"))), 1)
	// Text that was copied from a web page has these, and the parser objects only on the next line.
	noBreak := bytes.Index(text, []byte(":\u00a0"))
	switch {
	case noBreak >= 0 && lineAt(text, int64(noBreak)) == line-1:
		return &SyntaxError{YAML, line - 1, "a no-break space follows the colon; type a plain one"}
	case fault.Stage == yaml.ScannerStage && isTabAt(text, fault.Mark):
		return &SyntaxError{YAML, line, "it is indented with a tab; use spaces"}
	case strings.Contains(fault.Message, "<document start>"):
		const cause = "text goes on after the end of the document; check the indentation and the brackets"
		return &SyntaxError{YAML, line, cause}
	case strings.Contains(fault.Message, "expected ':'"):
		return &SyntaxError{YAML, fault.ContextMark.Line, fault.Message}
	case fault.ContextMsg != "" && fault.ContextMark.Line > 0 && fault.ContextMark.Line != line:
		cause := fmt.Sprintf("%s, %s from line %d", fault.Message, fault.ContextMsg, fault.ContextMark.Line)
		return &SyntaxError{YAML, line, cause}
	}
	return &SyntaxError{YAML, line, fault.Message}
}

// isTabAt takes a column for a byte, which holds within a line's indentation.
func isTabAt(text []byte, mark yaml.Mark) bool {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if number == mark.Line {
			return mark.Column >= 1 && mark.Column <= len(line) && line[mark.Column-1] == '\t'
		}
	}
	return false
}

// flowMeter feeds the parser, and stops it inside a huge [...] or {...}. The parser queues every token of such a flow
// collection before it returns any, which for 1 MiB of "a,a,a" takes 700 MiB. Each token needs a punctuation mark
// beside it, so the marks bound the queue.
type flowMeter struct {
	text         io.Reader
	inFlow       bool
	marks, limit int
}

// enter is called as a collection starts. The parser does not report an end, but a block cannot start within a flow.
func (m *flowMeter) enter(depth int, collection *yaml.DepthContext) error {
	if depth > maxDepth {
		return fmt.Errorf("it is nested beyond the depth of %d", maxDepth)
	}
	m.inFlow = collection.Kind == yaml.DepthKindFlow
	if !m.inFlow {
		m.marks = 0
	}
	return nil
}

func (m *flowMeter) Read(buffer []byte) (int, error) {
	if m.exceeded() {
		return 0, ErrTooLarge
	}
	n, err := m.text.Read(buffer)
	if m.inFlow {
		for _, char := range buffer[:n] {
			if strings.IndexByte(`,[]{}:?"'&*!#`, char) >= 0 {
				m.marks++
			}
		}
	}
	return n, err
}

func (m *flowMeter) exceeded() bool { return m.marks > m.limit }
