package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/danielgtaylor/huma/v2"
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
func (a *api) withNumbers(body []byte, value any, schema *huma.Schema) []byte {
	var rewritten bytes.Buffer
	encoder := json.NewEncoder(&rewritten)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(a.numbers(value, schema))
	if err != nil || rewritten.Len() > MaxBodyBytes {
		return body
	}
	return rewritten.Bytes()
}

// numbers rewrites the whole numbers of a parsed value in place, following its schema.
func (a *api) numbers(value any, schema *huma.Schema) any {
	if schema == nil {
		return value
	}
	if schema.Ref != "" {
		schema = a.huma.OpenAPI().Components.Schemas.SchemaFromRef(schema.Ref)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			value[name] = a.numbers(field, schema.Properties[name])
		}
	case []any:
		for i, item := range value {
			value[i] = a.numbers(item, schema.Items)
		}
	case string, json.Number:
		whole := schema.Type == huma.TypeInteger || (len(schema.OneOf) > 0 && schema.OneOf[0].Type == huma.TypeInteger)
		if match := wholeNumber.FindStringSubmatch(fmt.Sprint(value)); whole && match != nil {
			return json.Number(match[1])
		}
	}
	return value
}

// intOrPercent stands in for store.IntOrPercent in the schema.
type intOrPercent string

func (intOrPercent) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		{Type: huma.TypeInteger, Minimum: new(-2e9), Maximum: new(2e9)},
		{Type: huma.TypeString, Pattern: `^-?[0-9]{1,9} ?%?$`},
	}}
}
