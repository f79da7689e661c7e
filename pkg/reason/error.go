package reason

import (
	"errors"
	"fmt"
	"time"
)

// Error is a failure that a caller may be told about. The text of any other
// error stays in the server's log.
type Error struct {
	Reason     Reason
	Message    string
	Metadata   map[string]string
	RetryAfter time.Duration
	// Cause is logged and never sent.
	Cause error
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Message
	}
	return e.Message + ": " + e.Cause.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an error with this reason and a message for a person.
func (r Reason) Errorf(format string, args ...any) *Error {
	return &Error{Reason: r, Message: fmt.Sprintf(format, args...)}
}

// Invalid refuses one field of a request. The message is the field's name and then its problem.
func Invalid(field, format string, args ...any) error {
	return &Error{
		Reason:   InvalidArgument,
		Message:  field + " " + fmt.Sprintf(format, args...),
		Metadata: map[string]string{"field": field},
	}
}

// Outage reports that a dependency failed, without showing the caller how.
func Outage(dependency string, cause error) error {
	return &Error{Reason: Unavailable, Message: dependency + " is unavailable; repeat the same request", Cause: cause}
}

// Of returns the reason of an [Error] in err's chain, or "" if there is none.
func Of(err error) Reason {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Reason
	}
	return ""
}
