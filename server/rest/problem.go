package rest

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"tidegate.dev/tidegate/internal/excerpt"
	"tidegate.dev/tidegate/server/service"
)

const problemType = "application/problem+json"

var statuses = map[service.Code]int{
	service.Unauthenticated: http.StatusUnauthorized,
	service.Forbidden:       http.StatusForbidden,
	service.NotFound:        http.StatusNotFound,
	service.Conflict:        http.StatusConflict,
	service.Invalid:         http.StatusUnprocessableEntity,
	service.TooLarge:        http.StatusRequestEntityTooLarge,
	service.RateLimited:     http.StatusTooManyRequests,
	service.Unavailable:     http.StatusServiceUnavailable,
}

// Problem is an error as RFC 9457 lays down.
type Problem struct {
	Title  string                `json:"title" doc:"The HTTP status in words."`
	Status int                   `json:"status" doc:"The HTTP status."`
	Code   service.Code          `json:"code" doc:"The kind of error, for programs, such as CONFLICT."`
	Detail string                `json:"detail" doc:"What is wrong and what to do."`
	Policy string                `json:"policy,omitempty" doc:"The policy, as namespace/name, whose rule has refused the request."`
	Rule   string                `json:"rule,omitempty" doc:"That rule: requirePlan, allowPromote, approvers, freezes or keepRecords."`
	Fields *[]service.FieldError `json:"fields,omitempty" nullable:"false" doc:"The first 10 fields that make the request invalid. It is absent if the fault is not in a field."`
}

// NewProblem returns the problem for an HTTP status.
func NewProblem(status int, detail string) *Problem {
	problem := &Problem{
		Title:  http.StatusText(status),
		Status: status,
		Code:   service.Invalid,
		Detail: excerpt.Of(detail),
	}
	if status >= http.StatusInternalServerError {
		problem.Code = service.Unavailable
	}
	for code, statusOfCode := range statuses {
		if statusOfCode == status {
			problem.Code = code
		}
	}
	return problem
}

// ProblemOf returns the problem for a refusal.
func ProblemOf(refusal *service.Error) *Problem {
	problem := NewProblem(statuses[refusal.Code], refusal.Message)
	problem.Policy = refusal.Policy
	problem.Rule = refusal.Rule
	problem.Fields = refusal.Fields
	return problem
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

// Write sends the problem as the whole response.
func (p *Problem) Write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // It fails only if the caller has gone.
}

// huma is configured through package variables.
func init() {
	huma.ValidateStrictCasing = true
	huma.NewError = func(status int, message string, errs ...error) huma.StatusError {
		errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil })
		if len(errs) == 0 {
			return NewProblem(status, message)
		}
		faults := make([]service.FieldError, len(errs))
		for i, err := range errs {
			faults[i] = faultOf(err)
		}
		return fieldsProblem(status, faults...)
	}
}

// fieldsProblem is NewProblem for faults in a request's fields.
func fieldsProblem(status int, faults ...service.FieldError) *Problem {
	refusal := service.InvalidFields(faults...)
	problem := NewProblem(status, refusal.Message)
	problem.Fields = refusal.Fields
	return problem
}

// huma names a missing field only in its message, and locates it at the object that lacks it.
var missingField = regexp.MustCompile(`^expected required property (\w+) to be present$`)

// mapKey splits a path that ends in the key of a map.
var mapKey = regexp.MustCompile(
	`(?s)^(labels|(?:members\[\d+]\.)?images|batches\[\d+]\.(?:members|nodeSelector))\.(.*)$`)

// faultOf translates one of huma's errors. It leaves out the value, which for a missing field is the whole body.
func faultOf(err error) service.FieldError {
	detail, ok := errors.AsType[*huma.ErrorDetail](err)
	if !ok {
		return service.FieldError{Message: err.Error()}
	}
	_, path, _ := strings.Cut(detail.Location, ".")
	if missing := missingField.FindStringSubmatch(detail.Message); missing != nil {
		return service.FieldError{Path: strings.TrimPrefix(path+"."+missing[1], "."), Message: "it is required"}
	}
	// The service writes a map's key in brackets.
	path = mapKey.ReplaceAllString(path, "$1[$2]")
	return service.FieldError{Path: path, Message: reword(detail.Message)}
}

// reword replaces those of huma's messages that would not tell a caller what to do.
func reword(message string) string {
	switch {
	case message == "unexpected property":
		return "there is no such field; /openapi.json lists them"
	case strings.Contains(message, "expected value to match"):
		return `must be a whole number, such as 3, or a whole percentage, such as "50%"`
	}
	return message
}
