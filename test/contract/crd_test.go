package contract

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/test/internal/rig"
)

func compareCRDs(t *testing.T, before, after []byte) string {
	var was, is apiextensionsv1.CustomResourceDefinition
	rig.Must(t, yaml.Unmarshal(before, &was))
	rig.Must(t, yaml.Unmarshal(after, &is))
	var breaks []string
	if was.Spec.Scope != is.Spec.Scope || was.Spec.Names.Kind != is.Spec.Names.Kind {
		breaks = append(breaks, "its scope or its kind has changed")
	}
	for _, old := range was.Spec.Versions {
		i := slices.IndexFunc(is.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name == old.Name && v.Served
		})
		if i < 0 || !reflect.DeepEqual(old.Subresources, is.Spec.Versions[i].Subresources) {
			breaks = append(breaks, old.Name+" is not served as it was")
			continue
		}
		now := is.Spec.Versions[i]
		breaks = append(breaks, narrowed(old.Name, old.Schema.OpenAPIV3Schema, now.Schema.OpenAPIV3Schema)...)
	}
	return strings.Join(breaks, "\n")
}

func lowered[T int64 | float64](was, is *T) bool { return is != nil && (was == nil || *is < *was) }
func raised[T int64 | float64](was, is *T) bool  { return is != nil && (was == nil || *is > *was) }

func lacks[T any](all, some []T) bool {
	return slices.ContainsFunc(some, func(one T) bool {
		return !slices.ContainsFunc(all, func(other T) bool { return reflect.DeepEqual(one, other) })
	})
}

// narrowed lists the ways in which an object that was valid may be refused, pruned or read otherwise.
func narrowed(path string, was, is *apiextensionsv1.JSONSchemaProps) (breaks []string) {
	for what, broken := range map[string]bool{
		"type":     was.Type != is.Type || was.Format != is.Format || was.XIntOrString != is.XIntOrString,
		"default":  !reflect.DeepEqual(was.Default, is.Default),
		"pattern":  is.Pattern != "" && is.Pattern != was.Pattern,
		"required": lacks(was.Required, is.Required),
		"enum":     is.Enum != nil && (was.Enum == nil || lacks(is.Enum, was.Enum)),
		"maximum": lowered(was.Maximum, is.Maximum) || lowered(was.MaxLength, is.MaxLength) ||
			lowered(was.MaxItems, is.MaxItems) || lowered(was.MaxProperties, is.MaxProperties),
		"minimum": raised(was.Minimum, is.Minimum) || raised(was.MinLength, is.MinLength) ||
			raised(was.MinItems, is.MinItems) || raised(was.MinProperties, is.MinProperties),
		"pruning": was.XPreserveUnknownFields != nil && is.XPreserveUnknownFields == nil,
		// No program can tell whether a new rule refuses an old object.
		"a CEL rule": lacks(was.XValidations, is.XValidations),
	} {
		if broken {
			breaks = append(breaks, fmt.Sprintf("%s: %s has changed", path, what))
		}
	}
	for name, old := range was.Properties {
		if now, kept := is.Properties[name]; kept {
			breaks = append(breaks, narrowed(path+"."+name, &old, &now)...)
		} else {
			breaks = append(breaks, path+"."+name+" is gone")
		}
	}
	if was.Items != nil && is.Items != nil {
		breaks = append(breaks, narrowed(path+"[]", was.Items.Schema, is.Items.Schema)...)
	}
	if was.AdditionalProperties != nil && is.AdditionalProperties != nil {
		breaks = append(breaks, narrowed(path+".*", was.AdditionalProperties.Schema, is.AdditionalProperties.Schema)...)
	}
	return breaks
}
