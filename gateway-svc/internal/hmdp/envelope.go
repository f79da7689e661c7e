package hmdp

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/pkg/reason"
)

const outage = "服务器异常"

// messages has what a buyer may be shown. Other failures are a programmer's, and keep their own message.
var messages = map[reason.Reason]string{
	reason.SaleNotStarted:     "秒杀尚未开始",
	reason.SaleEnded:          "秒杀已结束",
	reason.SoldOut:            "库存不足",
	reason.AlreadyOrdered:     "不能重复下单",
	reason.PurchaseInProgress: "一人只允许下一单",
	reason.Unavailable:        outage,
	reason.DeadlineExceeded:   outage,
	reason.Cancelled:          outage,
	reason.Internal:           outage,

	// hmdp has no such cases.
	reason.SalePaused:           "秒杀已暂停",
	reason.NotFound:             "优惠券不存在",
	reason.TooManyCancellations: "取消次数过多，不能再下单",
	reason.RateLimited:          "操作太频繁，请稍后再试",
	reason.Overloaded:           "当前人数太多，请稍后再试",
}

type envelope struct {
	Success  bool            `json:"success"`
	Data     json.RawMessage `json:"data,omitempty"`
	ErrorMsg string          `json:"errorMsg,omitempty"`
}

// enveloped answers 200 to all but an unknown token, because the pages show no message with any other status.
func enveloped(rt *route.Route, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer envelope
		failure := rt.Run(w, r, func(ctx context.Context) (err error) {
			answer.Data, err = handle(ctx, w, r)
			return err
		})
		caching := route.NoStore
		answer.Success = failure == nil
		switch {
		case answer.Success && r.Method == http.MethodGet:
			caching = route.OneSecond
		case answer.Success:
		case failure.Reason == reason.Unauthenticated && r.Method == http.MethodPost:
			w.WriteHeader(http.StatusUnauthorized)
			return
		default:
			answer.ErrorMsg = cmp.Or(messages[failure.Reason], failure.Message)
		}
		body, _ := json.Marshal(answer) // its data is JSON already
		route.WriteJSON(w, http.StatusOK, caching, body)
	}
}
