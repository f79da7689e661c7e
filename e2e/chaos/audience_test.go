package chaos

import (
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// hear waits until the audience has been told of the stored orders. If it never is, the checker says what is missing.
func (t *trial) hear(vouchers []*checker.Voucher) *checker.Told {
	versions, err := t.witness.Versions(t.Context())
	require.NoError(t, err)
	changes := 0
	for _, v := range vouchers {
		for i, o := range v.Orders {
			v.Orders[i].Version, changes = versions[o.ID], changes+int(versions[o.ID])
		}
	}
	t.audience.Mend()
	catchUp(func() bool {
		// An event that was refused twice is due in five minutes.
		if reply, err := t.client.Orders[0].ListWebhooks(t.Context(),
			&orderv1.ListWebhooksRequest{}); err == nil && reply.GetWebhooks()[0].GetWaiting() == 0 {
			_, _ = t.client.Orders[0].ReplayWebhook(t.Context(), &orderv1.ReplayWebhookRequest{})
		}
		return t.audience.Heard() >= changes
	}, t.audience.Heard)

	told := t.audience.Told()
	told.Stats = map[int64]map[checker.Status]checker.Total{}
	for _, v := range vouchers {
		told.Stats[v.ID] = map[checker.Status]checker.Total{}
		testenv.Await(t, "statistics", func() bool {
			reply, err := t.client.Orders[0].GetSaleStats(t.Context(), &orderv1.GetSaleStatsRequest{VoucherId: v.ID})
			for _, total := range reply.GetStats().GetStatuses() {
				told.Stats[v.ID][checker.Status(total.GetStatus())] = checker.Total{
					Orders: total.GetOrders(), Units: total.GetUnits(), Money: total.GetPayValue(), Refunded: total.GetRefundedAmount(),
				}
			}
			return err == nil
		})
	}
	return told
}
