package target

import (
	"crypto/rand"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/seckillctl/internal/output"
)

// Explain makes a call's error read "REASON: message". It keeps its gRPC status.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	return callError{status.Convert(err)}
}

type callError struct{ status *status.Status }

func (e callError) Error() string {
	return output.Text(string(client.Reason(e)) + ": " + e.status.Message())
}

func (e callError) GRPCStatus() *status.Status { return e.status }

// Undecided reports whether a call that ended with err may still take effect.
func Undecided(err error) bool {
	switch status.Code(err) {
	case codes.Unavailable, codes.DeadlineExceeded, codes.Canceled, codes.Internal, codes.Unknown:
		return true
	default:
		return false
	}
}

// Request is embedded by a command that must not take effect twice.
type Request struct {
	RequestID string `placeholder:"ID" help:"Repeating the command with the same id does its work once. Generated if left out."`
}

// ID returns the request's id, generated on first use if none was given.
func (r *Request) ID() string {
	if r.RequestID == "" {
		r.RequestID = rand.Text()
	}
	return r.RequestID
}

// Advise adds to an undecided call's error how to repeat it safely. The repeat must also have any flags given here.
func (r *Request) Advise(err error, flags ...string) error {
	if !Undecided(err) {
		return err
	}
	flags = append([]string{fmt.Sprintf("--request-id=%q", r.RequestID)}, flags...)
	return fmt.Errorf("%w\nIt may have taken effect. To be sure, repeat it with %s", err, strings.Join(flags, " "))
}
