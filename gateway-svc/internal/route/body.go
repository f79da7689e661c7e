package route

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/seckill/seckill/pkg/reason"
)

// maxBodyBytes is twice the longest voucher, with every character escaped.
const maxBodyBytes = 128 << 10

// The reasons for which a body is refused unread.
const (
	BodyTooLarge reason.Reason = "BODY_TOO_LARGE"
	BodyTooSlow  reason.Reason = "BODY_TOO_SLOW"
)

var errTooLarge = BodyTooLarge.Errorf("the body is longer than %d bytes", maxBodyBytes)

// ReadBody returns the body, without the byte order mark that some editors save.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBodyBytes {
		w.Header().Set("Connection", "close") // or net/http would read it before it answers
		return nil, errTooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return nil, errTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, BodyTooSlow.Errorf("the body did not arrive in time")
	case err != nil:
		return nil, reason.Invalid("body", "could not be read: %v", err)
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}
