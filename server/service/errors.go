package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"tidegate.dev/tidegate/internal/denial"
	"tidegate.dev/tidegate/internal/readside/query"
)

// Code is the kind of an error, as both transports name it.
type Code string

// The codes.
const (
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	NotFound        Code = "NOT_FOUND"
	Conflict        Code = "CONFLICT"
	Invalid         Code = "INVALID"
	TooLarge        Code = "TOO_LARGE"
	RateLimited     Code = "RATE_LIMITED"
	Unavailable     Code = "UNAVAILABLE"
)

// maxFaults is how many faults a message names. It keeps the answer to a large, bad request small.
const maxFaults = 10

// Error is a refusal that is fit to show to the caller.
type Error struct {
	Code    Code
	Message string
	// Policy, as namespace/name, and Rule are set if a policy's rule has refused the request.
	Policy, Rule string
	// Fields has the first faults of an invalid request, or is nil. It is a pointer so that an Error stays comparable.
	Fields *[]FieldError
}

func (e *Error) Error() string { return e.Message }

func refuse(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// ruleRefusal is the refusal by one rule of a policy, which is given as namespace/name.
func ruleRefusal(policy, rule, message string) error {
	return &Error{Code: Forbidden, Message: message, Policy: policy, Rule: rule}
}

// JoinFaults makes one message of the faults of a request.
func JoinFaults(messages []string) string {
	if more := len(messages) - maxFaults; more > 0 {
		return fmt.Sprintf("%s; and %d more", strings.Join(messages[:maxFaults], "; "), more)
	}
	return strings.Join(messages, "; ")
}

// Explain returns what the caller may know of an error from the service. A failure of Kubernetes is
// logged instead: its text may name addresses and accounts.
func (s *Service) Explain(ctx context.Context, err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, query.ErrBadCursor):
		return invalidAt(err.Error(), FieldError{Path: "after", Message: err.Error()})
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return invalidAt(err.Error(), causesOf(err)...)
	case denial.Is(err):
		return &Error{Code: Forbidden, Message: err.Error()}
	case apierrors.IsRequestEntityTooLargeError(err):
		return &Error{Code: TooLarge, Message: "the object is too large for Kubernetes to store"}
	case apierrors.HasStatusCause(err, "NamespaceTerminating"):
		return &Error{Code: Conflict, Message: "the namespace is being deleted"}
	}
	if !errors.Is(err, context.Canceled) {
		s.Log.ErrorContext(ctx, "A request failed", "error", err)
	}
	return &Error{Code: Unavailable, Message: describeFailure(err)}
}

// describeFailure tells a caller whether a write may have been stored, and nothing else of the error.
func describeFailure(err error) string {
	if name := denial.UnansweredWebhook(err); name != "" {
		return fmt.Sprintf("the cluster's admission webhook %q did not answer, so nothing was stored", name)
	}
	if _, lost := errors.AsType[net.Error](err); lost {
		return "Kubernetes did not answer, so a write may or may not have been stored; send the same request again"
	}
	return "Kubernetes refused or failed the server's request; try again, and see the server's log for the cause"
}

// explainNotFound turns Kubernetes' NotFound into a refusal that calls the object by a noun, such as "standby pool".
// It returns any other error as it is.
func explainNotFound(err error, noun string, ref Ref) error {
	if apierrors.IsNotFound(err) {
		return refuse(NotFound, "there is no %s %s in namespace %s", noun, ref.Name, ref.Namespace)
	}
	return err
}
