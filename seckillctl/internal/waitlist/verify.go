package waitlist

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/drand"
	"github.com/seckill/seckill/internal/draw"
	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

var hexDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)

type verify struct {
	Voucher         input.ID    `required:"" placeholder:"ID" help:"The voucher's id."`
	Commitment      string      `required:"" placeholder:"HEX" help:"The commitment, as you saw it before entries closed."`
	Seed            string      `required:"" placeholder:"HEX" help:"The seed that the draw has shown."`
	PublicValue     string      `placeholder:"TEXT" help:"The value that the draw's source published, if it has one."`
	Entrants        int64       `required:"" placeholder:"N" help:"How many tickets were in the draw, or in the variant's."`
	VariantID       variant.ID  `placeholder:"ID" help:"The variant, if the voucher has any."`
	BeaconRound     drand.Round `and:"beacon" placeholder:"N" help:"The draw's drand round, as you saw it before entries closed."`
	BeaconSignature string      `and:"beacon" placeholder:"HEX" help:"That round's signature, which gives the public value."`
	Ticket          int64       `placeholder:"N" help:"Tell this ticket its rank."`
	Top             int64       `default:"10" help:"How many of the best tickets to list."`
}

// verdict is the command's JSON form.
type verdict struct {
	Best   []ranked `json:"best"`
	Ticket *ranked  `json:"ticket,omitempty"`
}

type ranked struct {
	Rank   int    `json:"rank"`
	Ticket int32  `json:"ticket"`
	Hash   string `json:"hash"`
}

func (c *verify) Run(out output.Printer) error {
	facts, err := c.facts()
	if err != nil {
		return err
	}
	order, hash := facts.Order(), facts.Hasher()
	at := func(i int) ranked {
		sum := hash(order[i])
		return ranked{i + 1, order[i], hex.EncodeToString(sum[:])}
	}
	result, table := verdict{Best: []ranked{}}, output.Table{{"RANK", "TICKET", "HASH"}}
	for i := range min(c.Top, c.Entrants) {
		r := at(int(i))
		result.Best = append(result.Best, r)
		table.Row(output.Int(r.Rank), output.Int(r.Ticket), r.Hash)
	}
	text := "The seed matches the commitment.\n"
	if c.BeaconRound != 0 {
		text += fmt.Sprintf("drand signed round %d, which was due at %s.\n", c.BeaconRound, c.BeaconRound.Due().Format(time.RFC3339))
	}
	text += "\n" + table.String()
	if c.Ticket != 0 {
		result.Ticket = new(at(slices.Index(order, int32(c.Ticket))))
		text += fmt.Sprintf("\nTicket %d has rank %d of %d.\n", c.Ticket, result.Ticket.Rank, c.Entrants)
	}
	if out.JSON {
		return json.NewEncoder(out).Encode(result)
	}
	_, err = fmt.Fprint(out, text)
	return err
}

func (c *verify) facts() (draw.Facts, error) {
	seed, commitment := strings.ToLower(strings.TrimSpace(c.Seed)), strings.ToLower(strings.TrimSpace(c.Commitment))
	facts := draw.Facts{
		VoucherID: int64(c.Voucher), VariantID: c.VariantID,
		Seed: seed, PublicValue: strings.TrimSpace(c.PublicValue), Entrants: c.Entrants,
	} // none is held with spaces around it
	if c.BeaconRound != 0 || c.BeaconSignature != "" {
		signature, err := c.BeaconRound.Verify(c.BeaconSignature)
		if err != nil {
			return facts, fmt.Errorf("--beacon-signature %w", err)
		}
		if facts.PublicValue != "" && !strings.EqualFold(facts.PublicValue, signature.Randomness()) {
			return facts, fmt.Errorf("the public value is NOT that of round %d, which is %s", c.BeaconRound, signature.Randomness())
		}
		facts.PublicValue = signature.Randomness()
	}
	switch {
	case !hexDigest.MatchString(seed) || !hexDigest.MatchString(commitment):
		return facts, errors.New("--seed and --commitment must each be 64 hex digits")
	case draw.Commitment(seed) != commitment:
		return facts, fmt.Errorf("the seed does NOT match the commitment: its SHA-256 is %s", draw.Commitment(seed))
	case c.Ticket < 0 || c.Ticket > c.Entrants:
		return facts, fmt.Errorf(
			"ticket %d was not in the draw, which had the tickets 1 to %d; a later one waits behind them all",
			c.Ticket, c.Entrants)
	}
	return facts, check.Range("--entrants", c.Entrants, 0, draw.MaxEntrants)
}
