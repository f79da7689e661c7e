package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

type stream struct {
	t     *testing.T
	lines *bufio.Scanner
	io.Closer
}

type event struct {
	document
	kind, id string
}

func (c caller) watch(path string) stream {
	c.t.Helper()
	response := c.open(http.MethodGet, path, "") //nolint:bodyclose // closed when the test ends
	require.Equal(c.t, "text/event-stream", response.Header.Get("Content-Type"), response.Status)
	return stream{c.t, bufio.NewScanner(response.Body), response.Body}
}

func (s stream) next() (e event, open bool) {
	for s.lines.Scan() {
		switch field, value, _ := strings.Cut(s.lines.Text(), ": "); field {
		case "event":
			e.kind = value
		case "id":
			e.id = value
		case "data":
			e.document = document{s.t, value}
			return e, true
		}
	}
	require.NoError(s.t, s.lines.Err())
	return e, false
}

// until reads up to the event that has this value, and returns all that it read.
func (s stream) until(path, want string) (read []event) {
	s.t.Helper()
	for {
		e, open := s.next()
		require.True(s.t, open, "the stream ended before %s was %s: %v", path, want, read)
		read = append(read, e)
		if e.at(path) == want {
			return read
		}
	}
}

func upstreamWatches(t *testing.T, s *harness.Stack) float64 {
	return harness.Metric(t, s.Info().VoucherMetricsAddrs, "seckill_calls_in_flight", `method="WatchVoucher"`)
}

func TestWatchersShareOneUpstreamStreamThatOutlivesItsLenderAndItsService(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{Gateway: true})
	visitor, voucher := newCaller(t, s.Info().GatewayAddr), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	path := voucherPath(voucher) + "/watch"
	lender := visitor.watch(path + "?access_token=" + s.Token(t, "first"))
	testenv.Await(t, "the upstream stream is open", func() bool { return upstreamWatches(t, s) == 1 })
	var others []stream
	for i := range 10 {
		others = append(others, visitor.watch(path), visitor.as(s.Token(t, fmt.Sprint(i))).watch(path))
	}
	allSee := func(stock string) {
		for _, watcher := range others {
			watcher.until("voucher.remaining_stock", stock)
		}
		assert.EqualValues(t, 1, upstreamWatches(t, s))
	}
	s.Buy(t, voucher)
	allSee("8")

	require.NoError(t, lender.Close())
	s.Buy(t, voucher)
	allSee("7")

	require.NoError(t, s.Kill("voucher-svc-1"))
	require.NoError(t, s.Revive(t.Context(), "voucher-svc-1"))
	s.Buy(t, voucher)
	allSee("6")

	for _, watcher := range others {
		require.NoError(t, watcher.Close())
	}
	testenv.Await(t, "the upstream stream is closed", func() bool { return upstreamWatches(t, s) == 0 })
}

func TestAVoucherThatIsHiddenGoesOnlyToThoseWhoMaySeeIt(t *testing.T) {
	t.Parallel()
	for _, lender := range []string{"admin", "visitor", "buyer"} {
		t.Run("the stream is lent by the "+lender, func(t *testing.T) {
			t.Parallel()
			s, visitor := visit(t)
			voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
			path := voucherPath(voucher) + "/watch"
			callers := map[string]caller{
				"admin": visitor.as(s.Info().Keys.Admin), "visitor": visitor, "buyer": visitor.as(s.Token(t, harness.Unique("user"))),
			}
			streams := map[string]stream{lender: callers[lender].watch(path)}
			s.Buy(t, voucher)
			streams[lender].until("voucher.remaining_stock", "8")
			for role, c := range callers {
				if role != lender {
					streams[role] = c.watch(path)
				}
			}

			must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: voucher, Hidden: true, Title: "Secret"}, "hidden", "title"))(t)
			for _, role := range []string{"visitor", "buyer"} {
				read := streams[role].until("error.reason", "NOT_FOUND")
				assert.Equal(t, "error", read[len(read)-1].kind)
				for _, e := range read {
					assert.NotContains(t, e.text, "Secret")
				}
			}
			streams["admin"].until("voucher.title", "Secret")
			s.Buy(t, voucher)
			streams["admin"].until("voucher.remaining_stock", "7")
		})
	}
}

func TestTheFeedResumesFromTheLastEventID(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	backend, voucher := visitor.as(s.Info().Keys.Backend), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	path := fmt.Sprint("/v1/events/watch?voucher_id=", voucher)
	first := fmt.Sprint(s.Buy(t, voucher).GetId())
	read := backend.watch(path).until("events.0.order.id", first)

	second := fmt.Sprint(s.Buy(t, voucher).GetId())
	for _, e := range backend.with("Last-Event-ID", read[len(read)-1].id).watch(path).until("events.0.order.id", second) {
		assert.NotContains(t, e.text, first)
	}
	backend.with("Last-Event-ID", "foreign").get(path).refused(400, "INVALID_ARGUMENT", "cursor")
	visitor.as(s.Token(t, "buyer")).get(path).refused(403, "PERMISSION_DENIED")
}

func TestOneBuyerHasSixteenStreamsOnARouteWhateverTheirTokens(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	for _, path := range []string{voucherPath(voucher) + "/watch", "/v1/orders/watch"} {
		user := harness.Unique("greedy")
		var last stream
		for range 16 {
			last = visitor.as(s.Token(t, user)).watch(path)
		}
		greedy := visitor.as(s.Token(t, user))
		greedy.get(path).refused(429, "RATE_LIMITED")
		visitor.as(s.Token(t, harness.Unique("user"))).watch(path)

		require.NoError(t, last.Close())
		testenv.Await(t, "the closed stream's place is free", func() bool {
			return greedy.open(http.MethodGet, path, "").StatusCode == http.StatusOK //nolint:bodyclose // closed when the test ends
		})
	}
}

func TestRulesAreSentOnceForEachVersion(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	voucher := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, Rules: "Weekdays"})
	brief, whole := visitor.watch(voucherPath(voucher)+"/watch?omit_known_rules=true"), visitor.watch(voucherPath(voucher)+"/watch")
	rulesAt := func(watcher stream, path, want string) string {
		read := watcher.until(path, want)
		return read[len(read)-1].at("voucher.rules")
	}
	assert.Equal(t, "Weekdays", rulesAt(brief, "voucher.remaining_stock", "9"))
	s.Buy(t, voucher)
	assert.Empty(t, rulesAt(brief, "voucher.remaining_stock", "8"))
	assert.Equal(t, "Weekdays", rulesAt(whole, "voucher.remaining_stock", "8"))
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: voucher, Rules: "Sundays"}, "rules"))(t)
	assert.Equal(t, "Sundays", rulesAt(brief, "voucher.terms_version", "1"))
}

func TestABuyersStreamHasTheirOwnOrdersAndOutlastsItsVoucher(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{Gateway: true})
	visitor, voucher := newCaller(t, s.Info().GatewayAddr), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	s.Buy(t, voucher)
	path, annsToken := fmt.Sprint("/v1/orders/watch?voucher_id=", voucher), s.Token(t, "ann")
	visitor.as("expired").get(path).refused(401, "UNAUTHENTICATED")
	ann, bob := visitor.as(annsToken).watch(path), visitor.as(s.Token(t, "bob")).watch("/v1/orders/watch")
	// These two come while the link is open on ann's credential.
	visitor.as("expired").get(path).refused(401, "UNAUTHENTICATED")
	visitor.as(annsToken).get(path+"&user_id=bob").refused(403, "PERMISSION_DENIED")
	visitor.as(s.Info().Keys.Till).get(path+"&user_id=bob").refused(403, "PERMISSION_DENIED")
	place := func(user string) int64 { return must(s.Backend.Place(t.Context(), voucher, user, "click"))(t).GetId() }

	anns, bobs := place("ann"), place("bob")
	read := ann.until("orders.0.id", fmt.Sprint(anns))
	for _, e := range bob.until("orders.0.id", fmt.Sprint(bobs)) {
		assert.NotContains(t, e.text, `"ann"`)
	}
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: voucher, Hidden: true}, "hidden"))(t)
	read = append(read, ann.until("error.reason", "NOT_FOUND")...)
	assert.Equal(t, "no-voucher", read[len(read)-1].kind)
	code := must(s.Backend.Pay(t.Context(), anns, "charge"))(t).GetRedeemCode()
	read = append(read, ann.until("orders.0.redeem_code", code)...)
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: voucher}, "hidden"))(t)
	for _, e := range append(read, ann.until("voucher.remaining_stock", "6")...) {
		assert.NotContains(t, e.text, `"bob"`)
	}

	require.NoError(t, s.Redis.Del(t.Context(), stack.LoginTokenPrefix+annsToken).Err())
	ann.until("error.reason", "UNAUTHENTICATED")
	require.NoError(t, s.Kill("order-svc-1"))
	bob.until("error.reason", "UNAVAILABLE")
}

func TestARevokedKeysStreamEndsAndNoOthers(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	const shop = 7303
	id, rivals := s.NewVoucher(t, &voucherv1.Voucher{ShopId: shop, TotalStock: 2}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	made, _ := s.NewKey(t, voucherv1.KeyRole_KEY_ROLE_VIEWER, shop)
	owner := visitor.as(made.GetSecret())
	public, rivalsPublic := visitor.watch(voucherPath(id)+"/watch"), visitor.watch(voucherPath(rivals)+"/watch")
	public.until("voucher.remaining_stock", "2")
	rivalsPublic.until("voucher.remaining_stock", "2")
	visitor.get(voucherPath(rivals)).ok()
	for _, path := range []string{"", "/watch"} { // neither from the visitors' cache, nor from their stream
		owner.get(voucherPath(rivals)+path).refused(404, "NOT_FOUND")
	}
	owner.get("/v1/orders/watch?user_id=ann").refused(403, "PERMISSION_DENIED")
	streams := []stream{owner.watch(voucherPath(id) + "/watch"), owner.watch("/v1/events/watch")}

	visitor.as(s.Info().Keys.Admin).post(fmt.Sprint("/v1/keys/", made.GetKey().GetId(), "/revoke"), "{}").ok()
	for _, own := range streams {
		own.until("error.reason", "UNAUTHENTICATED")
	}
	s.Buy(t, id)
	public.until("voucher.remaining_stock", "1")
}
