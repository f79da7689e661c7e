package protocol

import (
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

const (
	// MaxBuyerStreams is how many streams one buyer may hold on a replica, over all their tokens.
	MaxBuyerStreams = 16
	// BuyerHeader names the buyer in GetVoucher's reply. The gateway cannot read a token, and counts streams by this.
	BuyerHeader = "seckill-buyer-bin"
)

// ErrTooManyStreams refuses a buyer who is at MaxBuyerStreams.
var ErrTooManyStreams = &reason.Error{
	Reason: reason.RateLimited, Message: "this user has too many streams open; close one first",
	RetryAfter: time.Second,
}
