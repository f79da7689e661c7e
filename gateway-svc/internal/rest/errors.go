package rest

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/gateway-svc/internal/sse"
	"github.com/seckill/seckill/pkg/reason"
	gatewayv1 "github.com/seckill/seckill/proto/seckill/gateway/v1"
)

// The reasons for a request that matches no route.
// They differ from NOT_FOUND, so a wrong URL is not taken for a missing order.
const (
	noSuchRoute      reason.Reason = "NO_SUCH_ROUTE"
	methodNotAllowed reason.Reason = "METHOD_NOT_ALLOWED"
)

// statuses leaves out the refusals by state, which are all 409.
var statuses = map[reason.Reason]int{
	reason.InvalidArgument:  http.StatusBadRequest,
	reason.Unauthenticated:  http.StatusUnauthorized,
	reason.PermissionDenied: http.StatusForbidden,
	reason.NotFound:         http.StatusNotFound,
	noSuchRoute:             http.StatusNotFound,
	methodNotAllowed:        http.StatusMethodNotAllowed,
	route.BodyTooSlow:       http.StatusRequestTimeout,
	reason.CursorExpired:    http.StatusGone,
	route.BodyTooLarge:      http.StatusRequestEntityTooLarge,
	reason.RateLimited:      http.StatusTooManyRequests,
	reason.Internal:         http.StatusInternalServerError,
	reason.Overloaded:       http.StatusServiceUnavailable,
	reason.Unavailable:      http.StatusServiceUnavailable,
	reason.Cancelled:        http.StatusServiceUnavailable,
	reason.DeadlineExceeded: http.StatusGatewayTimeout,
}

// WriteError answers in the API's form for a route that is not the API's.
func WriteError(w http.ResponseWriter, failure *reason.Error) { writeError(w, failure, false) }

func writeError(w http.ResponseWriter, failure *reason.Error, isPublic bool) {
	status := cmp.Or(statuses[failure.Reason], http.StatusConflict)
	if failure.RetryAfter > 0 || status == http.StatusServiceUnavailable ||
		failure.Reason == reason.PurchaseInProgress {
		w.Header().Set("Retry-After", strconv.Itoa(max(int(math.Ceil(failure.RetryAfter.Seconds())), 1)))
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	caching := route.NoStore
	if isPublic && status == http.StatusNotFound { // a crowd may be waiting for a voucher to be shown
		caching = route.OneSecond
	}
	route.WriteJSON(w, status, caching, errorJSON(failure))
}

func errorJSON(failure *reason.Error) []byte {
	body, _ := sse.JSON.Marshal(&gatewayv1.ErrorResponse{Error: &gatewayv1.Error{ // fails only on text that is not UTF-8
		Reason: string(failure.Reason), Message: strings.ToValidUTF8(failure.Message, "?"), Metadata: failure.Metadata,
	}})
	return body
}
