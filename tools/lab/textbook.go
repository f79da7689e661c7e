package lab

import (
	"context"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/tools/textbook"
)

// textbookTrial is a sale on the textbook pair.
type textbookTrial struct {
	variant    string
	technique  textbook.Technique
	size       size
	staging    textbookStaging
	lease      time.Duration // the pair's default unless set
	redisNodes int           // 1 unless set
	timeline   bool          // report the staged user's steps if the sale has duplicates
}

// textbookScene is what a staging of the textbook pair can act on.
type textbookScene struct {
	*sale
	*director
	bench       *workbench
	pair        *textbook.Pair
	redisServer *redisserver.Server // the first node
	redis       *redis.Client       // and a client of it
}

func (t textbookTrial) run(ctx context.Context, bench *workbench) (row, error) {
	var nodes redisserver.Group
	for range max(t.redisNodes, 1) {
		node, err := bench.startRedis(ctx)
		if err != nil {
			return row{}, err
		}
		defer node.Kill()
		nodes = append(nodes, node)
	}
	director, err := startDirector()
	if err != nil {
		return row{}, err
	}
	defer director.stop()
	self, err := os.Executable()
	if err != nil {
		return row{}, err
	}
	pair, err := textbook.Start(ctx, textbook.Config{
		Program: self, Dir: bench.dir, Technique: t.technique, Replicas: t.size.replicas,
		OrderDSN: bench.mysql.DSN(textbookOrders), VoucherDSN: bench.mysql.DSN(textbookVouchers),
		RedisAddrs: nodes.Addrs(), Lease: t.lease, Director: director.url,
	})
	if err != nil {
		return row{}, err
	}
	defer pair.Stop()

	voucherID, err := pair.CreateVoucher(ctx, int64(t.size.stock))
	if err != nil {
		return row{}, err
	}
	sale, err := openSale(ctx, t.size, voucherID, pair.OrderAddrs(), "")
	if err != nil {
		return row{}, err
	}
	defer sale.close()
	return t.play(&textbookScene{sale: sale, director: director, bench: bench, pair: pair, redisServer: nodes[0]})
}

func (t textbookTrial) play(s *textbookScene) (row, error) {
	s.redis = redis.NewClient(&redis.Options{Addr: s.redisServer.Addr()})
	defer s.redis.Close()
	s.row.Variant, s.row.Staging = t.variant, t.staging.note
	t.staging.play(s)

	buyers, err := s.pair.Buyers(s.ctx, s.voucherID)
	s.check(err)
	remaining, err := s.pair.RemainingStock(s.ctx, s.voucherID)
	s.check(err)
	r, err := s.count(buyers, int(remaining))
	if t.timeline && r.Duplicates > 0 {
		r.Timeline = s.timeline
	}
	return r, err
}
