package local

import (
	"context"
	"fmt"
	"time"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/pkg/stack"
)

// guestTTL is as long as the sample sale.
const guestTTL = 30 * 24 * time.Hour

// pageLinks returns a link to each page, signed in. A credential is in the fragment, which a browser does not send.
func pageLinks(ctx context.Context, info stack.Info, sample samples) (string, error) {
	if info.GatewayAddr == "" {
		return "", nil
	}
	token, err := signIn(ctx, info, newBuyer(), guestTTL)
	if err != nil {
		return "", err
	}
	site := "http://" + info.GatewayAddr
	drops := output.Table{{"", "drop page", site + "/drop/VOUCHER_ID#token=" + token}}
	if sample.sale != 0 {
		drops = output.Table{
			{"", "drop page", fmt.Sprint(site, "/drop/", sample.sale, "#token=", token)},
			{"", "draw with sizes", fmt.Sprint(site, "/drop/", sample.draw, "#token=", token)},
		}
	}
	return fmt.Sprintf("In a browser, buy on the drop page, mark the order paid in the console, "+
		"and redeem its code at the till:\n%s\n", append(drops, output.Table{
		{"", "wallet", site + "/wallet/#token=" + token},
		{"", "console", site + "/console/#key=" + info.Keys.Admin},
		{"", "till of shop 1", site + "/till/#key=" + info.Keys.Till},
	}...)), nil
}
