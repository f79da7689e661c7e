package order

import (
	"regexp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/output"
)

// An export leaves out redeem codes, which are as good as the goods.
var heading = []string{
	"order_id", "voucher_id", "user_id", "request_id",
	"status", "pay_value", "currency", "pay_type", "payment_ref",
	"cancel_reason", "refund_reason",
	"create_time", "pay_deadline", "pay_time", "use_time", "cancel_time", "refund_time",
}

func row(o *orderv1.Order) []string {
	return []string{
		text(output.Int(o.GetId())), output.Int(o.GetVoucherId()), text(o.GetUserId()), text(o.GetRequestId()),
		output.Enum(o.GetStatus()), output.Int(o.GetPayValue()), o.GetCurrency(), output.Enum(o.GetPayType()), text(o.GetPaymentRef()),
		output.Enum(o.GetCancelReason()), text(o.GetRefundReason()),
		utc(o.GetCreateTime()), utc(o.GetPayDeadline()), utc(o.GetPayTime()), utc(o.GetUseTime()), utc(o.GetCancelTime()), utc(o.GetRefundTime()),
	}
}

// formulaAfterSemicolon would begin a cell where spreadsheets split lines at semicolons.
var formulaAfterSemicolon = regexp.MustCompile(`;([\s"]*[-=+@])`)

// text keeps a spreadsheet from reading a cell as anything but text. Without
// the apostrophe it would round an id to 15 digits, make 7 of 007, and run =1+1.
func text(cell string) string {
	if cell == "" {
		return ""
	}
	return "'" + formulaAfterSemicolon.ReplaceAllString(output.Text(cell), ";'$1")
}

func utc(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.RFC3339)
}
