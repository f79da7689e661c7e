package voucher_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var noon = time.Date(2030, time.June, 1, 12, 0, 0, 0, time.UTC)

// Few users, so that keys collide often.
var anyPurchase = rapid.Custom(func(t *rapid.T) voucher.Purchase {
	return voucher.Purchase{
		Key: voucher.Key{
			Buyer:          voucher.Buyer{VoucherID: 1, UserID: rapid.SampledFrom([]string{"ab", "Ab", "ab ", "c"}).Draw(t, "user")},
			PurchaseNumber: rapid.Int32Range(1, 3).Draw(t, "number"),
		},
		OrderID:    rapid.Int64Range(1, 15).Draw(t, "order id"),
		RequestID:  rapid.StringN(1, 2, -1).Draw(t, "request id"),
		Quantity:   rapid.Int32Range(1, 4).Draw(t, "quantity"),
		Held:       limit.Holding{Units: rapid.Int32Range(0, 2).Draw(t, "held")},
		PublicOnly: rapid.Bool().Draw(t, "public only"),
	}
})

// shop applies decisions as the store does.
type shop struct {
	sale    voucher.Sale
	ledger  []voucher.Entry
	results []voucher.Result
}

func (s *shop) sell(purchases ...voucher.Purchase) {
	results, appended := voucher.Decide([]voucher.Sale{s.sale}, purchases, voucher.Known{
		Entries: slices.Clone(s.ledger), Barred: map[voucher.Buyer]bool{{VoucherID: 1, UserID: "c"}: true},
	})
	s.results, s.ledger = append(s.results, results...), append(s.ledger, appended...)
	for _, entry := range appended {
		s.sale.RemainingStock -= int64(entry.Quantity)
	}
	s.sale.LastSequence += int64(len(appended))
}

func TestABatchIsDecidedAsItsPurchasesWouldBeOneAtATime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stock := rapid.Int64Range(0, 10).Draw(t, "stock")
		sale := voucher.Sale{
			ID: 1, MaxQuantity: 3, PerUserLimit: 4, Counts: voucher.Counts{RemainingStock: stock}, BeginTime: noon,
			EndTime: noon.Add(time.Hour), Hidden: rapid.Bool().Draw(t, "hidden"),
		}
		together, singly := shop{sale: sale}, shop{sale: sale}
		for _, purchases := range rapid.SliceOfN(rapid.SliceOfN(anyPurchase, 1, 12), 1, 4).Draw(t, "batches") {
			now := noon.Add(rapid.SampledFrom([]time.Duration{0, time.Minute, -1, time.Hour}).Draw(t, "time"))
			together.sale.Now, singly.sale.Now = now, now
			together.sell(purchases...)
			for _, purchase := range purchases {
				singly.sell(purchase)
			}
		}
		require.Equal(t, singly, together)
		require.GreaterOrEqual(t, together.sale.RemainingStock, int64(0))
		keys := map[voucher.Key]bool{}
		for i, entry := range together.ledger {
			require.EqualValues(t, i+1, entry.Sequence)
			require.False(t, keys[entry.Key], "entry %d repeats a key", entry.Sequence)
			keys[entry.Key] = true
		}
	})
}

func TestTheWindowIncludesItsBeginningAndNotItsEnd(t *testing.T) {
	for offset, want := range map[time.Duration]voucher.Outcome{
		-time.Microsecond:            voucher.RefusedNotStarted,
		0:                            voucher.Taken,
		time.Hour - time.Microsecond: voucher.Taken,
		time.Hour:                    voucher.RefusedEnded,
	} {
		sale := voucher.Sale{
			Counts:      voucher.Counts{RemainingStock: 1},
			MaxQuantity: 1, PerUserLimit: 1, BeginTime: noon, EndTime: noon.Add(time.Hour), Now: noon.Add(offset),
		}
		results, _ := voucher.Decide([]voucher.Sale{sale}, []voucher.Purchase{{Quantity: 1}}, voucher.Known{})
		assert.Equal(t, want, results[0].Outcome, "at %s", offset)
	}
}
