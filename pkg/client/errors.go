package client

import (
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/pkg/reason"
)

// Reason returns why a call failed, or "" if it did not. A failure that no
// service answered, such as a broken connection, is named after its gRPC code.
func Reason(err error) reason.Reason {
	if err == nil {
		return ""
	}
	if info := detail[*errdetails.ErrorInfo](err); info != nil {
		return reason.Reason(info.GetReason())
	}
	return reason.Reason(code.Code(status.Code(err)).String())
}

// Metadata returns one value from an error's ErrorInfo, such as the "order_id"
// of ALREADY_ORDERED or the "field" of INVALID_ARGUMENT.
func Metadata(err error, key string) string {
	return detail[*errdetails.ErrorInfo](err).GetMetadata()[key]
}

// RetryDelay returns how long the server asked the caller to wait, or 0.
func RetryDelay(err error) time.Duration {
	return detail[*errdetails.RetryInfo](err).GetRetryDelay().AsDuration()
}

func detail[Detail any](err error) (none Detail) {
	for _, candidate := range status.Convert(err).Details() {
		if found, ok := candidate.(Detail); ok {
			return found
		}
	}
	return none
}
