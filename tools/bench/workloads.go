package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/tools/textbook"
)

const (
	usersPerUnit        = 100
	clicksPerUser       = 2
	ordersPerStoredSale = 1000
	ordersPerIdleSale   = 10
	ordersPerShop       = 100
	keysPerShop         = 10
	fewSales            = 10
)

// contender is a system to measure, and what its databases hold at the start.
type contender struct {
	name        string
	technique   textbook.Technique // empty for our services
	binDir      string             // empty for this build
	history     history
	scenario    scenario // if set, it is played in place of the workload's
	hasEndpoint bool     // for webhooks
	hasGateway  bool
}

func (c contender) scenarioOr(usual scenario) scenario {
	if c.scenario != nil {
		return c.scenario
	}
	return usual
}

func (c contender) isReference() bool { return c.technique != "" }

var (
	seckill   = contender{name: "seckill"}
	tutorial  = contender{name: "textbook", technique: textbook.Redsync}
	redisLua  = contender{name: "redis-lua", technique: textbook.RedisLua}
	emptyCall = contender{name: "empty-call", technique: textbook.Empty}
)

// workload is one scenario, played on each contender in turn.
type workload struct {
	name, title string
	scenario    scenario
	contenders  []contender // the targets are for the first
	shown       []figure    // the first is the one that is charted
	targets     []goal
	once        bool // too long to repeat
	isNew       bool // the last release cannot play it
}

func workloads(s sizes) []workload {
	throughput := []figure{callsPerSecond, p50, p99}
	latency := []figure{p50, p99, slowest}
	full := contender{name: "seckill-full", history: history{sales: s.StoredOrders / ordersPerStoredSale, ordersEach: ordersPerStoredSale}}
	many := contender{name: "seckill-many", history: history{sales: s.FinishedSales, ordersEach: ordersPerIdleSale}}
	few := contender{name: "seckill-few", history: history{sales: fewSales, ordersEach: ordersPerIdleSale}}
	settled := contender{name: "seckill-sold-out", scenario: (*trial).soldOut}
	unread := contender{name: "seckill-unread", scenario: (*trial).wins}
	singles := contender{name: "seckill-singles", scenario: (*trial).wins}
	buying := contender{name: "seckill-wins", scenario: (*trial).wins}
	overHTTP := contender{name: seckill.name, hasGateway: true}
	overGRPC := contender{name: "seckill-grpc", scenario: (*trial).wins}
	emptyHandler := contender{name: "empty-handler", scenario: (*trial).emptyReads}
	noPages := contender{name: "seckill-idle", hasGateway: true, scenario: (*trial).idleAsLong}
	site := history{sales: s.FinishedSales, ordersEach: ordersPerShop, keysEach: keysPerShop}
	onSite := contender{name: "seckill-site", history: site}
	flagKey := contender{name: "seckill-flag-key", history: site, scenario: (*trial).wins}
	noSlower := goal{callsPerSecond, atLeast, 1, baseline}

	return []workload{{
		name: "wins", title: fmt.Sprintf("One voucher, %s callers, every call wins", grouped(s.Callers)),
		scenario: (*trial).wins, contenders: []contender{seckill, tutorial, redisLua, emptyCall}, shown: throughput,
		targets: []goal{
			{callsPerSecond, atLeast, 15, tutorial.name}, {p99, atMost, 0.1, tutorial.name},
			{callsPerSecond, atLeast, 1.15, baseline},
		},
	}, {
		name: "quantities", title: fmt.Sprintf("Every call wins, with orders of 1 to %d units and of 1", mixedQuantity),
		scenario: (*trial).mixedQuantities, contenders: []contender{seckill, singles}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 0.9, singles.name}},
	}, {
		name: "variants", title: fmt.Sprintf("Every call wins, with %d sizes and with none", shoeSizes), isNew: true,
		scenario: (*trial).sizesWin, contenders: []contender{seckill, buying}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 0.9, buying.name}},
	}, {
		name: "variant-sold-out", isNew: true,
		title:    fmt.Sprintf("A sold-out size beside others that sell %s a second, and a sold-out voucher", grouped(s.Rate)),
		scenario: (*trial).sizeSoldOut, contenders: []contender{seckill, settled}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 0.8, settled.name}},
	}, {
		name: "joins", title: fmt.Sprintf("%s callers enter a draw, and as many win", grouped(s.Callers)),
		scenario: (*trial).joins, contenders: []contender{seckill, buying}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 1, buying.name}},
	}, {
		name: "payments", title: fmt.Sprintf("%s callers pay distinct orders", grouped(s.Callers)),
		scenario: (*trial).payments, contenders: []contender{seckill}, shown: throughput,
		targets: []goal{noSlower},
	}, {
		name: "sold-out", title: fmt.Sprintf("A sold-out voucher, %s callers, distinct users", grouped(s.Callers)),
		scenario: (*trial).soldOut, contenders: []contender{seckill, emptyCall}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 0.7, emptyCall.name}, noSlower},
	}, {
		name:     "trickle",
		title:    fmt.Sprintf("A sold-out voucher with %d cancel-and-rebuys a second, and with none", cancelsPerSecond),
		scenario: (*trial).trickle, contenders: []contender{seckill, settled},
		shown: []figure{callsPerSecond, p50, p99, rebuysPerSecond},
		// Refusing is fast for one who never sells the returned units.
		// The margin is for those still on their way at the end.
		targets: []goal{
			{callsPerSecond, atLeast, 0.8, settled.name}, {rebuysPerSecond, atLeast, cancelsPerSecond - 1, ""},
		},
	}, {
		name: "rush",
		title: fmt.Sprintf("The rush: %s units, %s users, %d clicks each",
			grouped(s.Users/usersPerUnit), grouped(s.Users), clicksPerUser),
		scenario: (*trial).rush, contenders: []contender{seckill, tutorial},
		shown: []figure{seconds, callsPerSecond, p50, p99},
		// Both answer the same calls, so 8 times the rate is 8 times sooner.
		targets: []goal{{callsPerSecond, atLeast, 8, tutorial.name}, noSlower},
	}, {
		name: "alone", title: "One caller alone",
		scenario: (*trial).alone, contenders: []contender{seckill, tutorial}, shown: latency,
		targets: []goal{{p50, atMost, 1.4, tutorial.name}},
	}, {
		name: "paced", title: fmt.Sprintf("%s purchases a second, timed from when each was due", grouped(s.Rate)),
		scenario: (*trial).paced, contenders: []contender{seckill, tutorial},
		shown:   []figure{p50, p99, slowest, callsPerSecond},
		targets: []goal{{p50, atMost, 1.5, tutorial.name}},
	}, {
		name:     "many-vouchers",
		title:    fmt.Sprintf("%s vouchers on sale at once, %s callers", grouped(s.Vouchers), grouped(s.Callers)),
		scenario: (*trial).manyVouchers, contenders: []contender{seckill, tutorial}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 3.5, tutorial.name}, noSlower},
	}, {
		name:     "stored",
		title:    fmt.Sprintf("Every call wins, with %s orders already stored and with none", grouped(s.StoredOrders)),
		scenario: (*trial).wins, contenders: []contender{full, seckill}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 0.8, seckill.name}, noSlower},
	}, {
		name: "shops", isNew: true,
		title: fmt.Sprintf("Every call wins among %s shops with %d keys and %d orders each, with a managed key and a flag's",
			grouped(site.sales), keysPerShop, ordersPerShop),
		scenario: (*trial).managedWins, contenders: []contender{onSite, flagKey}, shown: []figure{callsPerSecond, p50, p99, replicaPeak},
		targets: []goal{{callsPerSecond, atLeast, 0.95, flagKey.name}, {replicaPeak, atMost, 200, ""}},
	}, {
		name: "shop-page", isNew: true, title: fmt.Sprintf("A shop lists its %d orders, among those shops and alone", smallShopsOrders),
		scenario: (*trial).shopPage, contenders: []contender{onSite, seckill}, shown: latency,
		targets: []goal{{p50, atMost, 2, seckill.name}},
	}, {
		name: "feed", title: fmt.Sprintf("One reader of the feed, at %s purchases a second", grouped(feedRate)),
		scenario: (*trial).feedPaced, contenders: []contender{seckill}, shown: []figure{eventP99, callsPerSecond},
		targets: []goal{{eventP99, atMost, 1000, ""}},
	}, {
		name: "feed-wins", title: "Every call wins, with one reader of the feed and with none",
		scenario: (*trial).feedWins, contenders: []contender{seckill, unread},
		shown: []figure{callsPerSecond, eventP99},
		// A reader that does not keep up is seconds behind by the end.
		targets: []goal{{eventP99, atMost, 1000, ""}},
	}, {
		name: "webhook", title: "Every call wins, and a local endpoint gets the events",
		scenario: (*trial).webhook, contenders: []contender{{name: seckill.name, hasEndpoint: true}},
		shown:   []figure{eventsPerSecond, callsPerSecond},
		targets: []goal{{eventsPerSecond, atLeast, 2000, ""}},
	}, {
		name: "http-wins", title: "Every call wins, through the gateway and over gRPC",
		scenario: (*trial).httpWins, contenders: []contender{overHTTP, overGRPC}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 0.6, overGRPC.name}},
	}, {
		name: "http-reads", title: fmt.Sprintf("%s visitors read one voucher over HTTP", grouped(s.Callers)),
		scenario: (*trial).httpReads, contenders: []contender{overHTTP, emptyHandler}, shown: throughput,
		targets: []goal{{callsPerSecond, atLeast, 0.5, emptyHandler.name}},
	}, {
		name:     "http-streams",
		title:    fmt.Sprintf("%s streams of server-sent events, half of them stalled", grouped(s.Streams)),
		scenario: (*trial).httpStreams, contenders: []contender{overHTTP}, shown: []figure{gatewayPeak}, once: true,
		targets: []goal{{gatewayPeak, atMost, 300, ""}},
	}, {
		name:     "waiting-pages",
		title:    fmt.Sprintf("%s signed-in pages wait, and then some get an offer", grouped(s.Streams)),
		scenario: (*trial).waitingPages, contenders: []contender{overHTTP, noPages}, once: true, isNew: true,
		shown: []figure{statementsPerSecond, eventP99, gatewayPeak, p99},
		targets: []goal{
			{statementsPerSecond, atMost, 1.2, noPages.name}, {eventP99, atMost, 2000, ""},
			{gatewayPeak, atMost, 300, ""},
		},
	}, {
		name:     "locked",
		title:    fmt.Sprintf("A quiet voucher beside a crowded one whose row is locked for %v", s.LockTime),
		scenario: (*trial).locked, contenders: []contender{seckill}, shown: []figure{slowest, p50, p99},
		// A call that had waited for the lock would have taken seconds.
		targets: []goal{{slowest, atMost, 500, ""}, {slowest, atMost, 1, baseline}},
	}, {
		name:     "idle",
		title:    fmt.Sprintf("Idle, with %s finished sales and with %d", grouped(s.FinishedSales), fewSales),
		scenario: (*trial).idle, contenders: []contender{many, few},
		shown: []figure{statementsPerSecond, rowsPerSecond},
		// The margin is for a pass more or less in a run. A pass reads one row, to find that there is no work.
		targets: []goal{
			{statementsPerSecond, atMost, 1.2, few.name}, {rowsPerSecond, atMost, 10, ""},
			{statementsPerSecond, atMost, 15, ""},
		},
	}, {
		name: "memory", title: fmt.Sprintf("Memory over %v of new users, %s callers", s.Soak, grouped(s.Callers)),
		scenario: (*trial).soak, contenders: []contender{seckill},
		shown: []figure{replicaPeak, replicaGrowth, callsPerSecond, p50, p99}, once: true,
		targets: []goal{
			{replicaPeak, atMost, 150, ""}, {replicaGrowth, atMost, 1.2, ""}, {replicaPeak, atMost, 1, baseline},
		},
	}}
}

// choose returns the named workloads, each once and in their usual order.
func choose(s sizes, typed []string) ([]workload, error) {
	all := workloads(s)
	named := map[string]bool{}
	for _, text := range typed {
		name := strings.ToLower(strings.TrimSpace(text))
		if !slices.ContainsFunc(all, func(w workload) bool { return w.name == name }) {
			return nil, fmt.Errorf("there is no workload %q; `seckillctl bench --list` names them", text)
		}
		named[name] = true
	}
	if s.Soak == 0 && named["memory"] {
		return nil, errors.New("the workload memory needs a --soak above 0")
	}
	return slices.DeleteFunc(all, func(w workload) bool {
		return len(named) > 0 && !named[w.name] || w.name == "memory" && s.Soak == 0
	}), nil
}

func (w workload) withoutReferences() workload {
	w.contenders = slices.DeleteFunc(slices.Clone(w.contenders), contender.isReference)
	return w
}

// run measures and judges. A void workload keeps none of its figures.
func (w workload) run(ctx context.Context, bed *testbed) result {
	r := result{Name: w.name, Title: w.title, Shown: w.shown}
	runs, err := w.interleave(ctx, bed)
	if err != nil {
		r.Void = err.Error()
		output.Note("%s is void: %s", w.name, output.Text(r.Void))
		return r
	}
	for i, c := range w.contenders {
		r.Systems = append(r.Systems, summarize(c.name, runs[i]))
		if i > 0 {
			r.Systems[i].Ratios = ratios(runs[0], runs[i])
		}
	}
	for _, t := range w.targets {
		if v, ok := t.judge(r.Systems); ok {
			r.Verdicts = append(r.Verdicts, v)
		}
	}
	return r
}

// interleave has the contenders take turns, so that a slow spell of the machine falls on them all.
// Every other round goes backwards, so that a steady drift favours nobody.
func (w workload) interleave(ctx context.Context, bed *testbed) (_ [][]run, err error) {
	defer func() { err = errors.Join(err, bed.dropHistories(ctx)) }()
	rounds := bed.sizes.Runs
	if w.once {
		rounds = 1
	}
	runs := make([][]run, len(w.contenders))
	for round := 1; round <= rounds; round++ {
		turns := slices.All(w.contenders)
		if round%2 == 0 {
			turns = slices.Backward(w.contenders)
		}
		for i, c := range turns {
			measured, err := bed.play(ctx, c, w.scenario)
			if err != nil {
				return nil, fmt.Errorf("run %d of %s: %w", round, c.name, err)
			}
			output.Note("%s, run %d of %d: %s, %s %s", w.name, round, rounds, c.name,
				number(measured.Figures[w.shown[0]]), w.shown[0].label())
			runs[i] = append(runs[i], measured)
		}
	}
	return runs, nil
}
