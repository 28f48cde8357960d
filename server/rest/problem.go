package rest

import (
	"encoding/json"
	"errors"
	"net/http"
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
	Title  string       `json:"title" doc:"The HTTP status in words."`
	Status int          `json:"status" doc:"The HTTP status."`
	Code   service.Code `json:"code" doc:"The kind of error, for programs, such as CONFLICT."`
	Detail string       `json:"detail" doc:"What is wrong and what to do."`
	Policy string       `json:"policy,omitempty" doc:"The policy, as namespace/name, whose rule has refused the request."`
	Rule   string       `json:"rule,omitempty" doc:"That rule: requirePlan, allowPromote, approvers, freezes or keepRecords."`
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
	huma.NewError = func(status int, message string, faults ...error) huma.StatusError {
		var messages []string
		for _, fault := range faults {
			if detail, ok := errors.AsType[*huma.ErrorDetail](fault); ok {
				// The value is left out: for a missing field it is the whole body.
				_, place, _ := strings.Cut(detail.Location, ".")
				messages = append(messages, strings.TrimPrefix(place+": "+reword(detail.Message), ": "))
			} else if fault != nil {
				messages = append(messages, fault.Error())
			}
		}
		if len(messages) > 0 {
			message = service.JoinFaults(messages)
		}
		return NewProblem(status, message)
	}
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
