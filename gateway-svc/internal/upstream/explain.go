package upstream

import (
	"context"
	"errors"
	"regexp"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/pkg/reason"
)

// parserPrefix begins each error of the protobuf library, with either kind of space.
var parserPrefix = regexp.MustCompile(`^proto:[ \x{a0}]`)

// Explain decides what a client hears of err. gRPC's own errors name the services' addresses, so those stay in the log.
func Explain(err error) *reason.Error {
	if known, ours := errors.AsType[*reason.Error](err); ours {
		return known
	}
	answer := status.Convert(err)
	failure := &reason.Error{Message: answer.Message()}
	for _, detail := range answer.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			failure.Reason, failure.Metadata = reason.Reason(detail.GetReason()), detail.GetMetadata()
		case *errdetails.RetryInfo:
			failure.RetryAfter = detail.GetRetryDelay().AsDuration()
		}
	}
	switch code := answer.Code(); {
	case failure.Reason != "":
		return failure
	case code == codes.InvalidArgument: // grpc-gateway could not read the request
		return reason.InvalidArgument.Errorf("%.500s", parserPrefix.ReplaceAllString(failure.Message, ""))
	case code == codes.Canceled || errors.Is(err, context.Canceled):
		return reason.Cancelled.Errorf("the caller cancelled the call, which may still take effect")
	case code == codes.DeadlineExceeded || errors.Is(err, context.DeadlineExceeded):
		return &reason.Error{
			Reason:  reason.DeadlineExceeded,
			Message: "the service did not answer in time; repeat the same request", Cause: err,
		}
	}
	return &reason.Error{
		Reason: reason.Unavailable, Message: "the service is unavailable; repeat the same request", Cause: err,
	}
}
