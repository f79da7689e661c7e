package e2e

import (
	"testing"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func TestMain(m *testing.M) { harness.Main(m) }

// outcomes counts calls by how they ended.
type outcomes = map[reason.Reason]int

const (
	unpaid    = orderv1.OrderStatus_ORDER_STATUS_UNPAID
	paid      = orderv1.OrderStatus_ORDER_STATUS_PAID
	redeemed  = orderv1.OrderStatus_ORDER_STATUS_REDEEMED
	cancelled = orderv1.OrderStatus_ORDER_STATUS_CANCELLED
	refunding = orderv1.OrderStatus_ORDER_STATUS_REFUNDING
	refunded  = orderv1.OrderStatus_ORDER_STATUS_REFUNDED

	approve = orderv1.RefundDecision_REFUND_DECISION_APPROVE
	deny    = orderv1.RefundDecision_REFUND_DECISION_DENY
)
