package output

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/pkg/client"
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
	return Text(string(client.Reason(e)) + ": " + e.status.Message())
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
