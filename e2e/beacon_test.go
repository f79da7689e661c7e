package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/drand"
	"github.com/seckill/seckill/internal/drand/drandtest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// awaitRound moves the close of a draw's entries back to where this round is its own.
func (q queue) awaitRound(round drand.Round) {
	harness.Exec(q, q.s.VoucherDB, "UPDATE vouchers SET begin_time = ? WHERE id = ?", round.Due().Add(-drand.Margin), q.id)
	require.EqualValues(q, round, q.draw().GetBeaconRound())
}

var forged = strings.Replace(drandtest.Signature, "9", "8", 1)

func TestADrawWaitsForItsTrueRound(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	var published atomic.Bool
	relay := func(handle http.HandlerFunc) string {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return server.URL
	}
	serve := func(w http.ResponseWriter, signature string) {
		fmt.Fprintf(w, `{"round": 42, "signature": %q}`, signature)
	}
	silent := relay(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	lying := relay(func(w http.ResponseWriter, _ *http.Request) { serve(w, forged) })
	late := relay(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); published.Load() && r.URL.Path == drandtest.Round.Path() {
			serve(w, drandtest.Signature)
			return
		}
		w.WriteHeader(http.StatusTooEarly)
	})
	s := harness.Start(t, stack.Config{VoucherArgs: []string{"--drand-urls", strings.Join([]string{silent, lying, late}, ",")}})
	assert.Zero(t, newDraw(t, s, 0, &voucherv1.Voucher{DrawBeacon: new(false)}).draw().GetBeaconRound())
	assert.Zero(t, newDraw(t, s, 0, &voucherv1.Voucher{DrawSource: "The dice"}).draw().GetBeaconRound())

	q := newDraw(t, s, 6, &voucherv1.Voucher{TotalStock: 1})
	wait := drand.Round(q.draw().GetBeaconRound()).Due().Sub(q.draw().GetCloseTime().AsTime())
	assert.True(t, wait >= 30*time.Second && wait < 33*time.Second, wait)
	assert.Zero(t, asked.Load())
	q.awaitRound(drandtest.Round)
	testenv.Await(t, "a whole attempt has failed", func() bool { return strings.Contains(s.Log(t, "voucher-svc-1"), "forged") })
	assert.Nil(t, q.draw().GetHoldTime())
	assert.Empty(t, q.draw().GetSeed())
	assert.Positive(t, harness.Metric(t, s.Info().VoucherMetricsAddrs, "seckill_draw_overdue_seconds"))

	published.Store(true)
	testenv.Await(t, "the draw is held", func() bool { return q.draw().GetHoldTime() != nil })
	d := q.draw()
	assert.Equal(t, []string{drandtest.Signature, drandtest.Randomness}, []string{d.GetBeaconSignature(), d.GetPublicValue()})
	q.awaitOffer(fmt.Sprint(recompute(t, d)[0]))
}

func TestABeaconsSignatureCanBeGivenByHand(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	q := newDraw(t, s, 3, &voucherv1.Voucher{TotalStock: 1, DrawBeacon: new(true)})
	hold := func(signature string) error {
		return failure(s.Admin.HoldDraw(t.Context(), &orderv1.HoldDrawRequest{VoucherId: q.id, BeaconSignature: signature}))
	}
	harness.RequireReason(t, reason.TermsFixed,
		failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: q.id, DrawBeacon: new(false)}, "draw_beacon")))
	q.awaitRound(drandtest.Round + 1)
	assert.ErrorContains(t, hold(drandtest.Signature), "is not that of round 43")
	q.awaitRound(drandtest.Round)
	assert.ErrorContains(t, hold(forged), "forged")
	assert.ErrorContains(t, hold("abc"), "96 hex digits")
	harness.RequireReason(t, reason.InvalidArgument, q.hold(drandtest.Randomness))
	assert.Nil(t, q.draw().GetHoldTime())

	require.NoError(t, hold(" "+strings.ToUpper(drandtest.Signature)+"\n"))
	require.NoError(t, hold(drandtest.Signature))
	assert.Equal(t, drandtest.Randomness, q.draw().GetPublicValue())
}
