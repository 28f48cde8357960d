// Package generated is the executor that gqlgen makes from schema.graphqls.
//
// It is internal because its resolver interfaces change with every field or argument that the schema gains.
package generated
