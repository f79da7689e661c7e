package textbook_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/tools/textbook"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// startPair returns a pair, and a function that buys from it and returns the reason for a refusal.
func startPair(t *testing.T, technique textbook.Technique) (*textbook.Pair, func(voucherID int64, user string) reason.Reason) {
	pair, err := textbook.Start(t.Context(), textbook.Config{
		Program: filepath.Join(testenv.ToolDir(t), "seckillctl"), Dir: t.TempDir(), Technique: technique, Replicas: 2,
		OrderDSN: testenv.Database(t), VoucherDSN: testenv.Database(t), RedisAddrs: []string{testenv.Redis(t).Addr()},
	})
	require.NoError(t, err)
	t.Cleanup(pair.Stop)
	conn, err := client.Dial(client.Config{Addrs: pair.OrderAddrs()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return pair, func(voucherID int64, user string) reason.Reason {
		_, err := orderv1.NewOrderServiceClient(conn).PlaceOrder(t.Context(), &orderv1.PlaceOrderRequest{
			VoucherId: voucherID, UserId: user,
		})
		return client.Reason(err)
	}
}

// The lab's tests cover the races. These are the paths that serve as references.
func TestReferencesSellSeveralVouchers(t *testing.T) {
	const ann, bob = "ann' OR '1", "ANN' OR '1"
	for _, technique := range []textbook.Technique{textbook.Redsync, textbook.RedisLua} {
		t.Run(string(technique), func(t *testing.T) {
			pair, buy := startPair(t, technique)
			small, err := pair.CreateVoucher(t.Context(), 1)
			require.NoError(t, err)
			large, err := pair.CreateVoucher(t.Context(), 5)
			require.NoError(t, err)

			assert.Empty(t, buy(small, ann))
			assert.Equal(t, reason.AlreadyOrdered, buy(small, ann))
			assert.Equal(t, reason.SoldOut, buy(small, bob))
			assert.Empty(t, buy(large, ann))
			assert.Empty(t, buy(large, bob))
			assert.Equal(t, reason.InvalidArgument, buy(large, ""))
			assert.Equal(t, reason.InvalidArgument, buy(large, strings.Repeat("x", 129)))

			buyers, err := pair.Buyers(t.Context(), large)
			require.NoError(t, err)
			assert.ElementsMatch(t, []string{ann, bob}, buyers)
			remaining, err := pair.RemainingStock(t.Context(), large)
			require.NoError(t, err)
			assert.EqualValues(t, 3, remaining)
		})
	}
}

func TestEmptyAnswersAndStoresNothing(t *testing.T) {
	pair, buy := startPair(t, textbook.Empty)
	voucherID, err := pair.CreateVoucher(t.Context(), 1)
	require.NoError(t, err)
	assert.Empty(t, buy(voucherID, "ann"))
	assert.Empty(t, buy(voucherID, "ann"))
	buyers, err := pair.Buyers(t.Context(), voucherID)
	require.NoError(t, err)
	assert.Empty(t, buyers)
}

func TestUnknownTechniqueIsNamed(t *testing.T) {
	_, err := textbook.Start(t.Context(), textbook.Config{Technique: "luck"})
	require.ErrorContains(t, err, `unknown technique "luck"; there are [blind-delete cas `)
}
