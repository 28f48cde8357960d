package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/server/service"
)

var wholeNumber = regexp.MustCompile(`^(0|-?[1-9][0-9]*)(\.0+)?$`)

func parseKeepingNumbers(body []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// withNumbers reads "10" and 10.0 as 10 where the schema takes a whole number. Templates and
// spreadsheets write them so. Value is the parsed body.
func (a *api) withNumbers(body []byte, value any, schema *huma.Schema) ([]byte, *Problem) {
	numbers := numberReader{schemas: a.huma.OpenAPI().Components.Schemas}
	value = numbers.rewrite(nil, value, schema)
	if numbers.tooLarge != nil {
		fault := service.FieldError{Path: numbers.tooLarge.String(), Message: "the number is too large"}
		return nil, fieldsProblem(http.StatusUnprocessableEntity, fault)
	}
	var rewritten bytes.Buffer
	encoder := json.NewEncoder(&rewritten)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil || rewritten.Len() > MaxBodyBytes {
		rewritten = *bytes.NewBuffer(body)
	}
	return rewritten.Bytes(), nil
}

// integerBits has the size of each of OpenAPI's formats of integers.
var integerBits = map[string]int{"int32": 32, "int64": 64}

type numberReader struct {
	schemas huma.Registry
	// tooLarge is the path of a number that its field cannot hold. huma would refuse that without a path.
	tooLarge *field.Path
}

// rewrite changes the whole numbers of a parsed value in place, following its schema.
func (n *numberReader) rewrite(path *field.Path, value any, schema *huma.Schema) any {
	if schema == nil {
		return value
	}
	if schema.Ref != "" {
		schema = n.schemas.SchemaFromRef(schema.Ref)
	}
	switch value := value.(type) {
	case map[string]any:
		ofMap, isMap := schema.AdditionalProperties.(*huma.Schema)
		for name, part := range value {
			if isMap {
				value[name] = n.rewrite(path.Key(name), part, ofMap)
			} else {
				value[name] = n.rewrite(path.Child(name), part, schema.Properties[name])
			}
		}
	case []any:
		for i, item := range value {
			value[i] = n.rewrite(path.Index(i), item, schema.Items)
		}
	case string, json.Number:
		whole := schema.Type == huma.TypeInteger || (len(schema.OneOf) > 0 && schema.OneOf[0].Type == huma.TypeInteger)
		if match := wholeNumber.FindStringSubmatch(fmt.Sprint(value)); whole && match != nil {
			n.checkSize(path, match[1], schema.Format)
			return json.Number(match[1])
		}
	}
	return value
}

func (n *numberReader) checkSize(path *field.Path, digits, format string) {
	bits, sized := integerBits[format]
	if _, err := strconv.ParseInt(digits, 10, bits); sized && err != nil {
		n.tooLarge = path
	}
}

// intOrPercent stands in for store.IntOrPercent in the schema.
type intOrPercent string

func (intOrPercent) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		OneOf: []*huma.Schema{
			{Type: huma.TypeInteger, Minimum: new(-2e9), Maximum: new(2e9)},
			{Type: huma.TypeString, Pattern: `^-?[0-9]{1,9} ?%?$`},
		},
		Examples: []any{"50%"},
	}
}
