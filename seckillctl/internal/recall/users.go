package recall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/xslices"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
)

const (
	maxUsers     = 100_000
	maxFileBytes = 32 << 20
)

// naming is a user as the command was given them.
type naming struct {
	where, text string
}

// findUsers returns each user once, sorted, and whether any has an order or a place. Where an id can be read in
// several ways, as one from an export can, it takes the reading that has.
func (c *Revoke) findUsers(
	ctx context.Context, orders orderv1.OrderServiceClient,
) (users []string, anyKnown bool, err error) {
	namings, err := c.namings()
	if err != nil {
		return nil, false, err
	}
	spellings := xslices.Map(namings, func(n naming) []string {
		return slices.DeleteFunc(cell.Spellings(n.text), func(id string) bool { return len(id) > check.MaxKeyBytes })
	})
	unknown := map[string]bool{}
	for some := range slices.Chunk(slices.Concat(spellings...), protocol.MaxBatch) {
		reply, err := orders.RevokeOrders(ctx, &orderv1.RevokeOrdersRequest{
			VoucherId: int64(c.Voucher), UserIds: some, DryRun: true,
		})
		if err != nil {
			return nil, false, err
		}
		for _, id := range reply.GetUnknownUserIds() {
			unknown[id] = true
		}
	}
	for i, n := range namings {
		known := slices.DeleteFunc(slices.Clone(spellings[i]), func(id string) bool { return unknown[id] })
		switch {
		case len(spellings[i]) == 0:
			return nil, false, check.Key(n.where, strings.TrimSpace(n.text))
		case len(known) > 1:
			return nil, false, fmt.Errorf(
				"%s: %q can be the buyer %q or %q; write the one that you mean as an export does, after an apostrophe",
				n.where, n.text, known[1], known[0])
		case len(known) == 1:
			users, anyKnown = append(users, known[0]), true
		case cell.CheckUnrounded(n.text) != nil:
			return nil, false, fmt.Errorf("%s: %w", n.where, cell.CheckUnrounded(n.text))
		default:
			users = append(users, spellings[i][0])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(users))), anyKnown, nil
}

func (c *Revoke) namings() (all []naming, err error) {
	if c.UsersFile != "" {
		if all, err = readUsers(c.UsersFile); err != nil {
			return nil, fmt.Errorf("--users-file: %w", err)
		}
	}
	for i, user := range c.Users {
		all = append(all, naming{fmt.Sprint("user ", i+1), user})
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("name the users, or give a --users-file that lists some")
	case len(all) > maxUsers:
		return nil, fmt.Errorf("there are %d users; the limit is %d", len(all), maxUsers)
	}
	return all, nil
}

// readUsers drops empty lines, and an export's heading.
func readUsers(path string) (users []naming, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: maxFileBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if limited.N == 0 {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		if strings.ContainsAny(line, string(utf8.RuneError)+"\x00") {
			return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8 text", i+1)
		}
		if isHeading := i == 0 && line == "user_id"; !isHeading && strings.TrimSpace(line) != "" {
			users = append(users, naming{fmt.Sprint("line ", i+1), line})
		}
	}
	return users, err
}
