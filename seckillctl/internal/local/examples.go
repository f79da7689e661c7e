package local

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/seckill/seckill/pkg/stack"
	"github.com/seckill/seckill/seckillctl/internal/target"
)

// examples returns commands that work when pasted into a shell in this directory.
func (c *Up) examples(info stack.Info, sampleID int64) string {
	grpcurl := func(addr, method, request string) string {
		return fmt.Sprintf("  grpcurl -plaintext -H 'authorization: Bearer %s' -d '%s' %s %s\n",
			info.Keys.Backend, request, addr, method)
	}
	seckillctl := func(args string) string {
		if c.Dir != target.DefaultDir {
			args += " --dir=" + shellWord(c.Dir)
		}
		return fmt.Sprintf("  %s %s\n", shellWord(os.Args[0]), args)
	}

	text := "See the vouchers:\n" +
		grpcurl(info.VoucherAddrs[0], "seckill.voucher.v1.VoucherService/ListVouchers", "{}")
	if info.GatewayAddr != "" {
		text += fmt.Sprintf("Or over HTTP, as a visitor:\n  curl http://%s/v1/vouchers\n", info.GatewayAddr)
	}
	if sampleID == 0 {
		text += "Open a sale:\n" + seckillctl("voucher create --title Lunch --stock 100 --price 500 --end +2h")
	} else {
		text += fmt.Sprintf("Buy the sample, voucher %d:\n", sampleID) +
			grpcurl(info.OrderAddrs[0], "seckill.order.v1.OrderService/PlaceOrder",
				fmt.Sprintf(`{"voucher_id": %d, "user_id": %q, "request_id": "click-1"}`, sampleID, newBuyer()))
		if info.GatewayAddr != "" {
			text += fmt.Sprintf(
				"  curl -H 'Authorization: Bearer %s' -d '{\"user_id\": %q}' http://%s/v1/vouchers/%d/orders\n",
				info.Keys.Backend, newBuyer(), info.GatewayAddr, sampleID)
		}
		text += "See its orders:\n" + seckillctl(fmt.Sprint("order list --voucher ", sampleID))
	}
	text += "Send a crowd of 10,000 at a new sale:\n" + seckillctl("rush")
	if info.GatewayAddr != "" {
		text += "Or slowly enough to watch that sale's chart in the console:\n" +
			seckillctl("rush --rate 500 --stock 8000")
	}
	if _, err := exec.LookPath("grpcurl"); err != nil {
		text += "grpcurl is not on PATH. To get it:\n  go install github.com/fullstorydev/grpcurl/cmd/grpcurl@latest\n"
	}
	return text
}

// newBuyer is one whom no earlier order holds at the limit.
func newBuyer() string { return "guest-" + strings.ToLower(rand.Text()[:6]) }

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
